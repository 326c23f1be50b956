//! The command line.

mod build;
mod check;
mod cmin;
mod completions;
mod coverage;
mod create;
mod explain;
mod input;
mod keep;
mod run;
mod test;
mod tmin;

pub use build::Build;
pub use check::Check;
pub use cmin::Cmin;
pub use completions::{Completions, Shell};
pub use coverage::Coverage;
pub use create::{Add, Init};
pub use explain::Explain;
pub use input::OneInput;
pub use keep::Keep;
pub use run::Run;
pub use test::Test;
pub use tmin::Tmin;

use crate::base::escape::harmless;
use crate::project::Location;
use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use std::ffi::OsString;

/// Fuzz a crate on stable Rust, and shrink what fails.
#[derive(Parser)]
#[command(
    bin_name = "cargo fuzzpath",
    version,
    after_help = "Exit status: 0 done and nothing found, 1 the target failed, 2 the job could not be done, 130 interrupted."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print results as one JSON object a line
    #[arg(long, global = true, help_heading = "Output", display_order = 1000)]
    pub json: bool,
}

/// Parses the command line, whether cargo passed it on or the binary was called by its own name.
pub fn parse() -> Cli {
    let arguments =
        std::env::args_os().enumerate().filter(|(index, word)| *index != 1 || word != "fuzzpath");
    let words: Vec<OsString> = arguments.map(|(_, word)| word).collect();
    Cli::try_parse_from(&words).unwrap_or_else(|mut error| {
        let reorder = |flag| format!("flags in libFuzzer's form go last, after `--`: `-- {flag}`");
        if let Some(tip) = misplaced_flag(&words).map(reorder).or_else(|| foreign_tip(&words)) {
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        suggest_full_name(&mut error);
        report_as_json(&words, &error);
        error.exit()
    })
}

/// For a misspelt command, clap would suggest an alias of one letter.
fn suggest_full_name(error: &mut clap::Error) {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand) else {
        return;
    };
    let command = Cli::command();
    let names = command.get_subcommands().map(clap::Command::get_name);
    let closest = names.map(|name| (strsim::osa_distance(typed, name), name)).min();
    if let Some((..=1, name)) = closest {
        error.insert(ContextKind::SuggestedSubcommand, ContextValue::String(name.to_owned()));
    }
}

/// Under `--json`, a script learns of a mistake in the command line as of any other error.
fn report_as_json(words: &[OsString], error: &clap::Error) {
    let mut own_words = words.iter().take_while(|&word| word != "--");
    crate::output::json::set(error.use_stderr() && own_words.any(|word| word == "--json"));
    let text = error.render().to_string();
    let (message, help) = text.split_once("\n\n").unwrap_or((&text, ""));
    let message = message.trim_start_matches("error: ").trim();
    crate::output::json::result(
        "error",
        serde_json::json!({"message": message, "help": help.trim()}),
    );
}

/// A word such as `-runs=10` that comes before `--`.
fn misplaced_flag(words: &[OsString]) -> Option<String> {
    let is_flag = |word: &&str| {
        word.split_once('=').is_some_and(|(name, _)| {
            name.len() > 3 && name.starts_with('-') && !name.starts_with("--")
        })
    };
    words
        .iter()
        .filter_map(|word| word.to_str())
        .take_while(|&word| word != "--")
        .find(is_flag)
        .map(harmless)
}

#[derive(Subcommand)]
pub enum Command {
    /// Create a fuzz project for the current crate
    Init(Init),
    /// Add a fuzz target
    Add(Add),
    /// Update the project's copy of the crate that stateful targets use
    Refresh(Location),
    /// List the fuzz targets
    #[command(alias = "ls")]
    List(Location),
    /// Build targets, and print each binary's path
    #[command(alias = "b")]
    Build(Build),
    /// Look for compile errors in targets, without building them
    #[command(alias = "c")]
    Check(Check),
    /// Fuzz a target, or run it on the given files
    #[command(alias = "r")]
    Run(Run),
    /// Run all seeds, corpus files, saved failures and regressions
    Test(Test),
    /// Keep a failing input as a regression that `cargo test` runs
    #[command(override_usage = "cargo fuzzpath keep [OPTIONS] [TARGET] INPUT")]
    Keep(Keep),
    /// Print the value that an input decodes to
    #[command(override_usage = "cargo fuzzpath fmt [OPTIONS] [TARGET] INPUT")]
    Fmt(OneInput),
    /// Shrink a failing input, keeping its failure the same
    #[command(override_usage = "cargo fuzzpath tmin [OPTIONS] [TARGET] INPUT")]
    Tmin(Tmin),
    /// Show which bytes or steps of an input make its failure inevitable
    #[command(override_usage = "cargo fuzzpath explain [OPTIONS] [TARGET] INPUT")]
    Explain(Explain),
    /// Remove the files of a corpus that add no coverage
    #[command(override_usage = "cargo fuzzpath cmin [OPTIONS] [TARGET] [CORPUS]")]
    Cmin(Cmin),
    /// Show which lines of your crates a corpus runs
    #[command(override_usage = "cargo fuzzpath coverage [OPTIONS] [TARGET] [CORPUS | FILE]...")]
    #[command(alias = "cov")]
    Coverage(Coverage),
    /// Print the branches that an input takes, in order
    #[command(override_usage = "cargo fuzzpath path [OPTIONS] [TARGET] INPUT")]
    Path(OneInput),
    /// Print a script that completes these commands in a shell
    Completions(Completions),
}

/// What to do instead, if the words hold an option that only cargo-fuzz's command of that name has.
fn foreign_tip(words: &[OsString]) -> Option<String> {
    const TIPS: &[(&str, &[&str], &str)] = &[
        (
            "tmin",
            &["-r", "--runs"],
            "`tmin` stops when nothing simpler fails; bound it with --time",
        ),
        ("coverage", &["--llvm-path"], "`coverage` needs no LLVM tools; leave --llvm-path out"),
        ("coverage", &["-j", "--jobs"], "`coverage` runs one job; leave that option out"),
    ];
    let names = Vec::from_iter(words.iter().filter_map(|word| word.to_str()?.split('=').next()));
    let applies = |(command, options, _): &&(&str, &[&str], &str)| {
        names.iter().any(|&name| name == *command || name == "cov" && *command == "coverage")
            && options.iter().any(|option| names.contains(option))
    };
    TIPS.iter().find(applies).map(|(.., tip)| tip.to_string())
}
