//! The `race` subcommand.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::results::{self, Results};
use crate::suite::{Score, Selection, Suite, SuiteTarget};
use crate::trial::Trial;
use crate::{files, lanes, report, seconds, stops};
use anyhow::{ensure, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Engines to race [default: all, but ASan only on the faults, LibAFL only with --libafl
    /// and AFL++ only with --afl]
    #[arg(long, value_delimiter = ',')]
    engines: Vec<Engine>,
    /// Seconds of each trial for edges or panics; the early figure is taken at a tenth of it
    #[arg(long, default_value_t = 30.0, value_parser = seconds)]
    duration: f64,
    /// Seconds allowed for each of the faults
    #[arg(long, default_value_t = 20.0, value_parser = seconds)]
    fault_limit: f64,
    /// Seconds allowed for each of the puzzles
    #[arg(long, default_value_t = 15.0, value_parser = seconds)]
    puzzle_limit: f64,
    /// The file that each trial is appended to [default: in the work folder, named for the
    /// race, as race-30s.jsonl or race-30s-samples.jsonl]
    ///
    /// The report covers the whole file. For each engine and target it takes only the trials
    /// of the binary and time limit that ran last.
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Skip trials that the results file holds for the same binary, seed and time limit
    #[arg(long)]
    resume: bool,
    /// Delete one engine's trials on the chosen targets from the results file, and run only those
    #[arg(long, value_name = "ENGINE", conflicts_with_all = ["engines", "resume"])]
    redo: Option<Engine>,
    /// Where to draw edges over time [default: beside the results file]
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Build the binaries and stop
    #[arg(long)]
    build_only: bool,
}

impl Args {
    fn stops(&self, engine: Engine, suite: Suite) -> Vec<f64> {
        match (suite.score(), suite) {
            (Score::Edges, _) if engine == Engine::Fuzzpath => stops::fine(self.duration),
            (Score::Edges, _) => stops::coarse(self.duration),
            (Score::Panics, _) => vec![self.duration],
            (Score::Time, Suite::Faults) => vec![self.fault_limit],
            (Score::Time, _) => vec![self.puzzle_limit],
        }
    }

    fn enters(&self, engine: Engine, suite: Suite, builder: &Builder) -> bool {
        match (self.redo, engine) {
            (Some(only), _) => engine == only,
            _ if !self.engines.is_empty() => self.engines.contains(&engine),
            (_, Engine::Fuzzpath | Engine::Libfuzzer) => true,
            (_, Engine::Asan) => suite == Suite::Faults,
            (_, Engine::Libafl) => builder.has_libafl(),
            (_, Engine::Afl) => builder.has_afl(),
        }
    }

    fn results_file(&self, builder: &Builder) -> PathBuf {
        let start = if self.selection.samples { "-samples" } else { "" };
        let default = builder.work.join(format!("race-{}s{start}.jsonl", self.duration));
        self.results.clone().unwrap_or(default)
    }
}

/// What one engine brings to one target.
struct Entry {
    binary: PathBuf,
    samples: Vec<Vec<u8>>,
    digest: String,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let targets = args.selection.targets()?;
    let judges = builder.judges(&targets)?;
    let entries = entries(args, builder, &targets)?;
    if args.build_only {
        return Ok(());
    }

    let mut engines = Engine::ALL.to_vec();
    engines.retain(|&engine| entries.keys().any(|(entered, _)| *entered == engine));
    ensure!(!engines.is_empty(), "there is nothing to race");
    let mut trials = Vec::new();
    for seed in args.selection.seeds() {
        for target in &targets {
            trials.extend(engines.iter().filter_map(|&engine| {
                let entry = entries.get(&(engine, target.clone()))?;
                Some(Trial {
                    engine,
                    target,
                    binary: &entry.binary,
                    build: &entry.digest,
                    judge: judges.get(target).map(PathBuf::as_path),
                    samples: &entry.samples,
                    flags: &[],
                    seed,
                    stops: args.stops(engine, target.suite),
                    cpu_time: false,
                })
            }));
        }
        // So that no engine always has the same core, or the same neighbour.
        engines.rotate_left(1);
    }
    let path = args.results_file(builder);
    if path.exists() {
        take_up(args, &path, &targets, &mut trials)?;
    }

    let seconds = trials.iter().fold(0.0, |sum, trial| sum + trial.limit());
    let minutes = seconds / 60.0 / args.selection.lanes as f64;
    eprintln!(
        "running {} trials, for up to {minutes:.0} minutes and the judge's time",
        trials.len()
    );
    let finished = AtomicUsize::new(1);
    lanes::run(args.selection.lanes, &trials, |trial| {
        let record = trial.run(builder)?;
        eprintln!("[{}/{}] {record}", finished.fetch_add(1, Ordering::Relaxed), trials.len());
        record.append_to(&path)
    })?;
    eprintln!("results are in {}", path.display());
    report::run(&report::Args { results: path, svg: args.svg.clone() })
}

fn entries(
    args: &Args,
    builder: &Builder,
    targets: &[SuiteTarget],
) -> Result<BTreeMap<(Engine, SuiteTarget), Entry>> {
    let mut entries = BTreeMap::new();
    for engine in Engine::ALL {
        let mut entered = targets.to_vec();
        entered.retain(|target| args.enters(engine, target.suite, builder));
        for (target, binary) in builder.binaries(engine, &entered)? {
            let samples = args.selection.samples(&target);
            let digest = files::digest((files::read(&binary)?, &samples));
            entries.insert((engine, target), Entry { binary, samples, digest });
        }
    }
    Ok(entries)
}

/// Squares the trials to run with those that the results file already holds.
fn take_up(
    args: &Args,
    path: &Path,
    targets: &[SuiteTarget],
    trials: &mut Vec<Trial>,
) -> Result<()> {
    let earlier = Results::load(path)?;
    ensure!(
        earlier.records().all(|record| record.from_samples == args.selection.samples),
        "races with and without --samples cannot share {}; name another file with --results",
        path.display()
    );
    if let Some(engine) = args.redo {
        results::delete(path, |record| {
            record.engine == engine && targets.contains(&record.target)
        })?;
    }
    if args.resume {
        trials.retain(|trial| !is_done(trial, &earlier));
    }
    Ok(())
}

fn is_done(trial: &Trial, earlier: &Results) -> bool {
    earlier.get(trial.target, trial.engine).is_some_and(|series| {
        let mut records = series.records().iter();
        records.any(|r| r.build == trial.build && r.seed == trial.seed && r.limit == trial.limit())
    })
}
