//! Measures this checkout beside another cargo-fuzzpath, with their trials in turn.

mod corpus;

use crate::builder::{self, Binaries, Builder};
use crate::engine::Engine;
use crate::minimize::{starts, Subject};
use crate::process;
use crate::results::{Record, SHORTEST_TIME};
use crate::stats::{geometric_mean, Spread};
use crate::suite::{self, Suite, SuiteTarget, EMPTY};
use crate::table::{self, Table};
use crate::trial::Trial;
use anyhow::{Context, Result};
use std::path::PathBuf;
use std::time::Instant;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Whether a seed gives the same corpus on `reach`
    Corpus,
    /// Runs a second on the empty target and on `reach`
    Speed,
    /// The time to the first failure on `faults` and `puzzles`
    Failures,
    /// The results and times of `tmin` on `shrink` and `faults`
    Minimize,
    /// The time to compile the runtime
    Compile,
}

#[derive(clap::Args)]
pub struct Args {
    /// The other cargo-fuzzpath executable
    other: PathBuf,
    /// What to measure, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "corpus,speed,failures,minimize,compile")]
    parts: Vec<Part>,
    /// Seeds, failing inputs or builds for each tool and target
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
    /// The runs that grow each corpus
    #[arg(long, default_value_t = 200_000)]
    runs: u64,
    /// The seconds of each trial of speed
    #[arg(long, default_value_t = 3.0, value_parser = crate::seconds)]
    duration: f64,
    /// The seconds allowed for each of the faults and puzzles
    #[arg(long, default_value_t = 8.0, value_parser = crate::seconds)]
    limit: f64,
}

pub fn run(args: &Args, builder: Builder) -> Result<()> {
    let other = builder.with_tool("other", &args.other);
    let builders = &[builder, other];
    for part in &args.parts {
        let table = match part {
            Part::Corpus => corpus::run(args, builders),
            Part::Speed => speed(args, builders),
            Part::Failures => failures(args, builders),
            Part::Minimize => minimize(args, builders),
            Part::Compile => compile(args, builders),
        }?;
        println!("{table}");
    }
    Ok(())
}

/// A figure for each trial of this tool and of the other.
fn in_turn(trials: u32, mut measure: impl FnMut(usize, u32) -> Result<f64>) -> Result<[Spread; 2]> {
    let mut figures = [Vec::new(), Vec::new()];
    for trial in 1..=trials {
        // Each goes first as often.
        for side in [0, 1].map(|turn| (turn + trial as usize) % 2) {
            figures[side].push(measure(side, trial)?);
        }
    }
    Ok(figures.map(|figures| Spread::of(figures).expect("there is a trial")))
}

fn cells([ours, theirs]: [Spread; 2], show: fn(f64) -> String) -> [String; 3] {
    [ours.show(show), theirs.show(show), table::ratio(ours.median / theirs.median)]
}

/// One search on one core, which ends at its first failure.
fn search(
    builder: &Builder,
    target: &SuiteTarget,
    binaries: &Binaries,
    seed: u32,
    limit: f64,
) -> Result<Record> {
    let trial = Trial {
        engine: Engine::Fuzzpath,
        target,
        binary: &binaries[target],
        build: "",
        judge: None,
        samples: &[],
        flags: &[],
        seed,
        stops: vec![limit],
        cpu_time: false,
    };
    process::on_one_core(|| trial.run(builder))
}

fn speed(args: &Args, builders: &[Builder; 2]) -> Result<Table> {
    let mut targets = vec![SuiteTarget { suite: Suite::Added, name: EMPTY.into() }];
    targets.extend(suite::select(&[Suite::Reach], &[])?);
    let [ours, theirs] = builders.each_ref().map(|it| it.binaries(Engine::Fuzzpath, &targets));
    let binaries = [ours?, theirs?];
    let mut table = Table::new(["runs a second", "this", "other", "ratio"]);
    let mut ratios = Vec::new();
    for target in &targets {
        eprintln!("timing {target}");
        let speeds = in_turn(args.trials, |side, seed| {
            let record = search(&builders[side], target, &binaries[side], seed, args.duration)?;
            record.runs_per_second.with_context(|| format!("no count of runs from {record}"))
        })?;
        ratios.extend((target.suite == Suite::Reach).then(|| speeds[0].median / speeds[1].median));
        table.row(&target.name, cells(speeds, table::count));
    }
    table.row("reach, geometric mean", geometric_mean(ratios).map(table::ratio));
    Ok(table)
}

fn failures(args: &Args, builders: &[Builder; 2]) -> Result<Table> {
    let mut table = Table::new(["seconds to failure", "this", "other", "ratio"]);
    for suite in [Suite::Faults, Suite::Puzzles] {
        let targets = suite::select(&[suite], &[])?;
        let [ours, theirs] = builders.each_ref().map(|it| it.binaries(Engine::Fuzzpath, &targets));
        let (binaries, mut ratios) = ([ours?, theirs?], Vec::new());
        for target in &targets {
            eprintln!("timing {target}");
            let seconds = in_turn(args.trials, |side, seed| {
                let record = search(&builders[side], target, &binaries[side], seed, args.limit)?;
                Ok(record.failure.map_or(args.limit, |failure| failure.seconds))
            })?;
            let ratio = seconds[0].median.max(SHORTEST_TIME) / seconds[1].median.max(SHORTEST_TIME);
            let times = seconds.iter().map(|it| it.show(table::significant));
            table.row(&target.name, times.chain([table::ratio(ratio)]));
            ratios.push(ratio);
        }
        table.row(format!("{suite}, geometric mean"), geometric_mean(ratios).map(table::ratio));
    }
    Ok(table)
}

fn minimize(args: &Args, builders: &[Builder; 2]) -> Result<Table> {
    let mut table = Table::new(["target", "same result", "seconds", "other", "ratio"]);
    let mut ratios = Vec::new();
    for folder in ["tests/suites/shrink", "tests/suites/faults"] {
        let [ours, theirs] =
            builders.each_ref().map(|it| Subject::build(it, folder, false, &|_| true));
        for (ours, theirs) in ours?.iter().zip(&theirs?) {
            eprintln!("minimizing {}", ours.name);
            let starts = starts::failing(ours, args.trials as usize)?;
            let mut results = [Vec::new(), Vec::new()];
            let seconds = in_turn(args.trials, |side, trial| {
                let shrunk = [ours, theirs][side].minimize_alone(&starts[trial as usize - 1])?;
                results[side].push(shrunk.input);
                Ok(shrunk.seconds)
            })?;
            ratios.push(seconds[0].median / seconds[1].median);
            let same = results[0].iter().zip(&results[1]).filter(|(a, b)| a == b).count();
            let same = format!("{same} of {}", args.trials);
            table.row(&ours.name, [same].into_iter().chain(cells(seconds, table::significant)));
        }
    }
    table.row("geometric mean", geometric_mean(ratios).map(table::ratio));
    Ok(table)
}

/// The empty target is built with no runtime in the cache, and with all else fresh but its link.
fn compile(args: &Args, builders: &[Builder; 2]) -> Result<Table> {
    let project = Suite::Added.project();
    builders[0].build(Engine::Fuzzpath, &project, &[EMPTY])?;
    let seconds = in_turn(args.trials, |side, _| {
        let (builder, cache) = (&builders[side], builders[side].scratch()?);
        let mut command = builder.command(Engine::Fuzzpath)?;
        command.args(["build", EMPTY, "--fuzz-dir"]).arg(builder.copy_of(&project.name));
        command.arg("--target-dir").arg(builder.target_dir(Engine::Fuzzpath));
        let started = Instant::now();
        builder::output(command.env("FUZZPATH_CACHE_DIR", cache.path()))?;
        Ok(started.elapsed().as_secs_f64())
    })?;
    let mut table = Table::new(["seconds", "this", "other", "ratio"]);
    table.row("compile the runtime and link", cells(seconds, table::significant));
    Ok(table)
}
