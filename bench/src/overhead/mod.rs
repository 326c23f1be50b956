//! The `overhead` subcommand.

mod generated;
mod memory;
mod scaling;
mod share;
mod speed;

use crate::builder::Builder;
use crate::engine::Engine;
use crate::seconds;
use crate::suite::{self, Suite, SuiteTarget};
use anyhow::Result;
use clap::ValueEnum;

const LANES: usize = 2;

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Runs per second on a target that does nothing
    Speed,
    /// The share of time spent in the target, by sampling with `perf record`
    Share,
    /// Memory over a long run, the engines side by side
    Memory,
    /// Start-up and the cost of a run with 10,000 and 100,000 corpus files
    Corpus,
    /// Start-up and the cost of a run on generated targets of 10,000 and 200,000 edges
    Edges,
}

#[derive(clap::Args)]
pub struct Args {
    /// The parts to measure [default: all]
    parts: Vec<Part>,
    /// Engines to measure; `share` takes only the first
    #[arg(long, value_delimiter = ',', default_value = "fuzzpath,libfuzzer")]
    engines: Vec<Engine>,
    /// Targets for `share` [default: those of reach] and `memory` [default: markdown]
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// Trials for every part but `memory`
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
    /// Seconds of fuzzing in each trial
    #[arg(long, default_value_t = 3.0, value_parser = seconds)]
    duration: f64,
    /// Seconds of the `memory` run, which is reported at each tenth
    #[arg(long, default_value_t = 600.0, value_parser = seconds)]
    memory_duration: f64,
}

impl Args {
    /// The targets asked for, or else those of reach named in `default`, or else all of reach.
    fn targets(&self, default: &[String]) -> Result<Vec<SuiteTarget>> {
        if self.targets.is_empty() {
            suite::select(&[Suite::Reach], default)
        } else {
            suite::select(&[Suite::Reach, Suite::Added], &self.targets)
        }
    }

    /// Measures each of `cases` once for each trial's seed, and groups the outcomes by case.
    fn repeat<C: Sync, T: Send>(
        &self,
        cases: &[C],
        measure: impl Fn(&C, u32) -> Result<T> + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let round = |seed| cases.iter().map(move |case| (case, seed));
        let jobs: Vec<_> = (1..=self.trials).flat_map(round).collect();
        let outcomes = crate::lanes::run(LANES, &jobs, |&(case, seed)| measure(case, seed))?;
        let mut grouped: Vec<Vec<T>> = cases.iter().map(|_| Vec::new()).collect();
        for (index, outcome) in outcomes.into_iter().enumerate() {
            grouped[index % cases.len()].push(outcome);
        }
        Ok(grouped)
    }
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    parts.iter().try_for_each(|part| match part {
        Part::Speed => speed::run(args, builder),
        Part::Share => share::run(args, builder),
        Part::Memory => memory::run(args, builder),
        Part::Corpus => scaling::corpus(args, builder),
        Part::Edges => scaling::edges(args, builder),
    })
}
