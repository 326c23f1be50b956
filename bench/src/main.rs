//! Races fuzzpath against other fuzzers and measures its overheads. Linux only.

mod ablate;
mod afl;
mod builder;
mod campaign;
mod causes;
mod chart;
mod cmin;
mod cold;
mod counted;
mod engine;
mod files;
mod fuzzer;
mod hunt;
mod judge;
mod lanes;
mod memory;
mod minimize;
mod overhead;
mod process;
mod race;
mod report;
mod results;
mod samples;
mod since;
mod stateful;
mod stats;
mod stops;
mod suite;
mod table;
mod trial;
mod values;
mod versus;

use anyhow::Result;
use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// Races fuzzpath against other fuzzers and measures its overheads.
///
/// Tables go to standard output as Markdown, progress to standard error.
#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten, next_help_heading = "Tools and folders")]
    tools: builder::Tools,
}

#[derive(Subcommand)]
enum Command {
    /// Race fuzzpath against cargo-fuzz, with and without ASan, LibAFL and AFL++
    ///
    /// Each trial starts from an empty corpus, or from --samples, pinned to one core.
    ///
    /// On `reach`, `added` and `deep`, every engine goes on past failures and allows an input
    /// 1 s. One judge, the cargo-fuzz binary without a sanitizer, scores them all. For `reach`
    /// and `added` it counts the edges of snapshots of the corpus. For `deep` it runs each saved
    /// failure, and counts the distinct places of the panics.
    ///
    /// The suites `faults` and `puzzles` allow an input 5 s, and are scored in seconds until an
    /// artifact appears or the engine dies.
    Race(race::Args),
    /// Print the tables and draw the chart of a race from its results file
    Report(report::Args),
    /// Write the files that --samples starts from, to look at them or to fuzz by hand
    Samples(samples::Args),
    /// Run fuzzpath alone, to tune it or to see what switching a technique off costs
    ///
    /// With no variants, prints each target's edges or panics and speed, or its time to failure.
    /// With variants, also prints how each compares with the defaults on the same seeds.
    Ablate(ablate::Args),
    /// Measure the engine's own speed, share of time, memory and scaling
    Overhead(overhead::Args),
    /// Time `init` to the first failure in a new crate, and then a second `run`
    ///
    /// Build folders and fuzzpath's runtime cache start empty; cargo's downloads are kept.
    /// The peer is cargo-fuzz with `-s none`. Each tool has the whole machine in turn.
    Cold(cold::Args),
    /// Measure how soon plain `run` finds memory errors, and what its sanitized twin costs
    Memory(memory::Args),
    /// Measure `hunt` on published crates, or its cost by the size of an API
    Hunt(hunt::Args),
    /// Time `run --since` beside `run --all` to faults that changes plant in published crates
    Since(since::Args),
    /// Measure `tmin` beside `cargo fuzz tmin`, from failing inputs that this command finds
    Minimize(minimize::Args),
    /// Count the labelled failures of bench/causes for which `explain` names the right cause first
    Causes,
    /// Compare `cmin` with `cargo fuzz cmin`, on corpora that both engines grow
    Cmin(cmin::Args),
    /// Count the typed inputs of grown corpora whose Debug text, saved as a seed, gives the same value
    Values(values::Args),
    /// Find and shrink the faults of stateful targets
    Stateful(stateful::Args),
    /// Measure the runs a second with two jobs, and when going on after frequent panics
    ///
    /// The target takes about 20 µs a run. Each search has the whole machine in turn.
    Campaign(campaign::Args),
    /// Measure this checkout beside another cargo-fuzzpath, such as the last release
    Versus(versus::Args),
    /// Compare the three t-norms under the classic strategy
    TNorms,
    /// Check the estimated runs to the next edge against a search with a frozen corpus
    Forecast,
}

fn main() -> ExitCode {
    process::catch_interrupts();
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(Cli { command, tools }: Cli) -> Result<()> {
    let builder = || builder::Builder::new(tools);
    match command {
        Command::Race(args) => race::run(&args, &builder()?),
        Command::Report(args) => report::run(&args),
        Command::Samples(args) => samples::run(&args),
        Command::Ablate(args) => ablate::run(&args, &builder()?),
        Command::Overhead(args) => overhead::run(&args, &builder()?),
        Command::Memory(args) => memory::run(&args, &builder()?),
        Command::Hunt(args) => hunt::run(&args, &builder()?),
        Command::Since(args) => since::run(&args, &builder()?),
        Command::Minimize(args) => minimize::run(&args, &builder()?),
        Command::Causes => causes::run(&builder()?),
        Command::Cmin(args) => cmin::run(&args, &builder()?),
        Command::Values(args) => values::run(&args, &builder()?),
        Command::Stateful(args) => stateful::run(&args, &builder()?),
        Command::Campaign(args) => campaign::run(&args, &builder()?),
        Command::Versus(args) => versus::run(&args, builder()?),
        Command::TNorms => counted::t_norms(&builder()?),
        Command::Forecast => counted::forecast(&builder()?),
        Command::Cold(args) => cold::run(&args, &builder()?),
    }
}

/// Parses a command-line time limit.
fn seconds(text: &str) -> Result<f64, &'static str> {
    match text.parse::<f64>() {
        Ok(seconds) if seconds.is_finite() && seconds > 0.0 => Ok(seconds),
        _ => Err("expected a positive number of seconds"),
    }
}

#[test]
fn the_command_line_is_well_formed() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
