//! `cargo fuzzpath`: finds the fuzz project, builds its targets, runs them and reports.

#![forbid(unsafe_code)]

mod analyses;
mod base;
mod cli;
mod commands;
mod compile;
mod coverage;
mod explain;
mod launch;
mod output;
mod project;
mod report;

use base::{interrupt, Outcome};
use cli::Command;
use output::{json, stdout};
use std::process::ExitCode;

fn main() -> ExitCode {
    if let Err(error) = compile::stand_in_for_compiler() {
        stdout::error(&error);
        return ExitCode::from(Outcome::CouldNotDoTheJob as u8);
    }
    let cli = cli::parse();
    json::set(cli.json);
    let outcome = match interrupt::listen().and_then(|()| dispatch(cli.command)) {
        _ if interrupt::has_happened() => Outcome::Interrupted,
        Ok(outcome) => outcome,
        Err(error) => {
            stdout::error(&error);
            Outcome::CouldNotDoTheJob
        }
    };
    ExitCode::from(outcome as u8)
}

fn dispatch(command: Command) -> anyhow::Result<Outcome> {
    match command {
        Command::Init(arguments) => commands::create::init(&arguments),
        Command::Add(arguments) => commands::create::add(&arguments),
        Command::Refresh(location) => commands::refresh::refresh(&location),
        Command::List(location) => commands::list::list(&location),
        Command::Build(arguments) => commands::build::build(&arguments),
        Command::Check(arguments) => commands::check::check(&arguments),
        Command::Run(arguments) => commands::run::run(&arguments),
        Command::Test(arguments) => commands::test::test(&arguments),
        Command::Keep(arguments) => commands::keep::keep(&arguments),
        Command::Completions(arguments) => commands::completions::completions(&arguments),
        Command::Fmt(arguments) => commands::inspect::fmt(&arguments),
        Command::Tmin(arguments) => commands::tmin::tmin(&arguments),
        Command::Explain(arguments) => commands::explain::explain(&arguments),
        Command::Coverage(arguments) => commands::coverage::coverage(&arguments),
        Command::Cmin(arguments) => commands::cmin::cmin(&arguments),
        Command::Path(arguments) => commands::inspect::path(&arguments),
    }
}
