//! The commands. Each file holds one's arguments, and wires the other layers together for it.

mod add;
mod build;
mod check;
mod cmin;
mod completions;
mod coverage;
mod explain;
mod failures;
mod fmt;
mod hunt;
mod init;
mod keep;
mod list;
mod path;
mod refresh;
mod run;
mod shared;
mod test;
mod tmin;

use crate::base::{interrupt, Outcome};
use crate::compile;
use crate::report::Output;
use clap::{Parser, Subcommand};
use shared::{usage, Command};

/// Makes these types the subcommands, in this order in the help.
macro_rules! commands {
    ($($module:ident::$name:ident,)*) => {
        #[derive(Subcommand)]
        enum AnyCommand {
            $($name($module::$name),)*
        }

        impl Command for AnyCommand {
            fn run(self, out: Output) -> anyhow::Result<Outcome> {
                match self {
                    $(Self::$name(command) => command.run(out),)*
                }
            }
        }
    };
}

commands! {
    hunt::Hunt,
    init::Init,
    add::Add,
    refresh::Refresh,
    list::List,
    build::Build,
    check::Check,
    run::Run,
    test::Test,
    failures::Failures,
    keep::Keep,
    fmt::Fmt,
    tmin::Tmin,
    explain::Explain,
    cmin::Cmin,
    coverage::Coverage,
    path::Path,
    completions::Completions,
}

/// Fuzz a crate on stable Rust, and shrink what fails.
#[derive(Parser)]
#[command(
    bin_name = "cargo fuzzpath",
    version,
    after_help = "Exit status: 0 done and nothing found, 1 the target failed, 2 the job could not be done, 130 interrupted."
)]
struct Cli {
    #[command(subcommand)]
    command: AnyCommand,
    /// Print results as one JSON object a line
    #[arg(long, global = true, help_heading = "Output", display_order = 1000)]
    json: bool,
}

/// Does what this process was started for.
pub fn dispatch() -> Outcome {
    if let Some(printed) = compile::stand_in_for_runner() {
        return printed.map_or(Outcome::CouldNotDoTheJob, |()| Outcome::Done);
    }
    if let Err(error) = compile::stand_in_for_compiler() {
        Output::Text.error(&error);
        return Outcome::CouldNotDoTheJob;
    }
    let Cli { command, json } = usage::parse();
    let out = if json { Output::Json } else { Output::Text };
    match interrupt::listen().and_then(|()| command.run(out)) {
        _ if interrupt::has_happened() => Outcome::Interrupted,
        Ok(outcome) => outcome,
        Err(error) => {
            out.error(&error);
            Outcome::CouldNotDoTheJob
        }
    }
}
