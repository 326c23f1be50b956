//! `cargo fuzzpath`: finds the fuzz project, builds its targets, runs them and reports.

#![forbid(unsafe_code)]

mod api;
mod cargo_test;
mod cli;
mod commands;
mod compile;
mod coverage;
mod destination;
mod disk;
mod draft;
mod events;
mod exclusion;
mod explain;
mod export;
mod folding;
mod follow;
mod harness;
mod html;
mod interrupt;
mod json;
mod linkage;
mod literals;
mod minimize;
mod project;
mod report;
mod runtime;
mod scaffold;
mod selection;
mod session;
mod settings;
mod status;
mod std_locks;
mod table;
mod text;
mod toolchain;
mod units;
mod unsafe_code;
mod values;
mod vendored;

use cli::Command;
use std::process::ExitCode;

/// How a command ended, which is its exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Done = 0,
    TargetFailed = 1,
    CouldNotDoTheJob = 2,
    Interrupted = 130,
}

impl Outcome {
    /// The outcome for several targets. A failure counts for more than one that could not be run.
    fn of_targets(has_failed: bool, is_incomplete: bool) -> Self {
        match (has_failed, is_incomplete) {
            (true, _) => Self::TargetFailed,
            (false, true) => Self::CouldNotDoTheJob,
            (false, false) => Self::Done,
        }
    }
}

fn main() -> ExitCode {
    if let Err(error) = exclusion::stand_in_for_compiler() {
        text::error(&error);
        return ExitCode::from(Outcome::CouldNotDoTheJob as u8);
    }
    let cli = cli::parse();
    json::set(cli.json);
    let outcome = match interrupt::listen().and_then(|()| dispatch(cli.command)) {
        _ if interrupt::has_happened() => Outcome::Interrupted,
        Ok(outcome) => outcome,
        Err(error) => {
            text::error(&error);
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
        Command::List(location) => commands::setup::list(&location),
        Command::Build(arguments) => commands::setup::build(&arguments),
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
