//! The `race` subcommand.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::results::Results;
use crate::suite::{Selection, Suite};
use crate::trial::Trial;
use crate::{files, lanes, report, seconds};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Snapshots are taken at the duration over each of these: 0.3, 1, 3, 10 and 30 s of 30.
const DIVISORS: [f64; 5] = [100.0, 30.0, 10.0, 3.0, 1.0];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Engines to race [default: all, with LibAFL only when --libafl is given]
    #[arg(long, value_delimiter = ',')]
    engines: Vec<Engine>,
    /// Seconds of each trial for edges; the early figure is taken at a tenth of it
    #[arg(long, default_value_t = 30.0, value_parser = seconds)]
    duration: f64,
    /// Seconds allowed for each of the faults
    #[arg(long, default_value_t = 20.0, value_parser = seconds)]
    fault_limit: f64,
    /// Seconds allowed for each of the puzzles
    #[arg(long, default_value_t = 15.0, value_parser = seconds)]
    puzzle_limit: f64,
    /// The file that each trial is appended to [default: race.jsonl in the work folder]
    ///
    /// The report covers the whole file. For each engine and target it takes only the trials
    /// of the binary and time limit that ran last.
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Skip trials that the results file holds for the same binary, seed and time limit
    #[arg(long)]
    resume: bool,
    /// Where to draw edges over time [default: beside the results file]
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Build the binaries and stop
    #[arg(long)]
    build_only: bool,
}

impl Args {
    fn stops(&self, suite: Suite) -> Vec<f64> {
        match suite {
            Suite::Reach | Suite::Added => DIVISORS.map(|d| self.duration / d).into(),
            Suite::Faults => vec![self.fault_limit],
            Suite::Puzzles => vec![self.puzzle_limit],
        }
    }

    fn enters(&self, engine: Engine, builder: &Builder) -> bool {
        if self.engines.is_empty() {
            engine != Engine::Libafl || builder.has_libafl()
        } else {
            self.engines.contains(&engine)
        }
    }
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let targets = args.selection.targets()?;
    let mut engines = Engine::ALL.to_vec();
    engines.retain(|&engine| args.enters(engine, builder));
    let judges = builder.judges(&targets)?;
    let mut builds = BTreeMap::new();
    for &engine in &engines {
        for (target, binary) in builder.binaries(engine, &targets)? {
            let digest = files::digest(files::read(&binary)?);
            builds.insert((engine, target), (binary, digest));
        }
    }
    if args.build_only {
        return Ok(());
    }

    let mut trials = Vec::new();
    for seed in args.selection.seeds() {
        for target in &targets {
            trials.extend(engines.iter().map(|&engine| {
                let (binary, build) = &builds[&(engine, target.clone())];
                Trial {
                    engine,
                    target,
                    binary,
                    build,
                    judge: judges.get(target).map(PathBuf::as_path),
                    flags: &[],
                    seed,
                    stops: args.stops(target.suite),
                    cpu_time: false,
                }
            }));
        }
        // So that no engine always has the same core, or the same neighbour.
        engines.rotate_left(1);
    }
    let path = args.results.clone().unwrap_or(builder.work.join("race.jsonl"));
    if args.resume && path.exists() {
        let earlier = Results::load(&path)?;
        trials.retain(|trial| !is_done(trial, &earlier));
    }

    let finished = AtomicUsize::new(1);
    lanes::run(args.selection.lanes, &trials, |trial| {
        let record = trial.run(builder)?;
        eprintln!("[{}/{}] {record}", finished.fetch_add(1, Ordering::Relaxed), trials.len());
        record.append_to(&path)
    })?;
    eprintln!("results are in {}", path.display());
    report::run(&report::Args { results: path, svg: args.svg.clone() })
}

fn is_done(trial: &Trial, earlier: &Results) -> bool {
    earlier.get(trial.target, trial.engine).is_some_and(|series| {
        let mut records = series.records().iter();
        records.any(|r| r.build == trial.build && r.seed == trial.seed && r.limit == trial.limit())
    })
}
