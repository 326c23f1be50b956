//! `completions`: a script that completes `cargo fuzzpath` in a shell.

use super::shared::Command;
use super::Cli;
use crate::base::Outcome;
use crate::report::{self, Output};
use anyhow::Result;
use clap::{Args, CommandFactory, ValueEnum};

/// clap completes a program of one word. Each shell's own part hands it what follows `cargo`, and
/// adds the names of the targets.
const PROGRAM: &str = "fuzzpath";

/// Print a script that completes these commands in a shell
#[derive(Args)]
pub struct Completions {
    /// The shell to write a script for
    #[arg(value_enum)]
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Fish,
    Zsh,
}

impl Command for Completions {
    fn run(self, out: Output) -> Result<Outcome> {
        let (generator, own_part) = match self.shell {
            Shell::Bash => (clap_complete::Shell::Bash, include_str!("cargo.bash")),
            Shell::Fish => (clap_complete::Shell::Fish, include_str!("cargo.fish")),
            Shell::Zsh => (clap_complete::Shell::Zsh, include_str!("cargo.zsh")),
        };
        let mut command = Cli::command();
        let takes_target = |command: &&clap::Command| {
            command
                .get_positionals()
                .any(|word| ["target", "words"].contains(&word.get_id().as_str()))
        };
        let verbs: Vec<&str> =
            command.get_subcommands().filter(takes_target).map(clap::Command::get_name).collect();
        let own_part = own_part.replace("VERBS", &verbs.join(" "));
        let mut generated = Vec::new();
        clap_complete::generate(generator, &mut command, PROGRAM, &mut generated);
        let script = format!("{}\n{own_part}", String::from_utf8(generated)?);
        report::completions::script(out, &generator.to_string(), &script);
        Ok(Outcome::Done)
    }
}
