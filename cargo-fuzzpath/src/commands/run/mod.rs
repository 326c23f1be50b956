//! `run`: fuzz a target or all of them, or run one on some files.

mod files;
mod searches;

use super::shared::review::Review;
use super::shared::Command;
use crate::analyses::search::Samples;
use crate::base::{units, Outcome};
use crate::launch::{Budget, LaunchOptions, Launcher, SearchOptions};
use crate::project::{selection, Project};
use crate::report::Output;
use anyhow::{bail, ensure, Result};
use clap::Args;
use searches::Searches;
use std::path::PathBuf;
use std::time::Duration;

/// How long `--since` searches, unless it is given a budget.
const TIME_FOR_CHANGES: Duration = Duration::from_secs(60);

/// Fuzz a target, or run it on the given files
#[derive(Args)]
#[command(alias = "r")]
pub struct Run {
    /// The target, unless there is only one; then corpus folders to fuzz, or files to run
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    words: Vec<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    time: Option<Duration>,
    /// Stop after this long with no new edge
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    until_plateau: Option<Duration>,
    /// Stop after this many runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    runs: Option<u64>,
    /// Search with this many processes, which share their finds
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: u16,
    /// Go on after failures, and keep one input for each distinct one
    #[arg(long)]
    keep_going: bool,
    /// Fuzz every target in turn, and share --time or --runs among them
    #[arg(long, conflicts_with = "words")]
    all: bool,
    /// Print this many of the inputs that the search ran; with no other limit, stop soon
    #[arg(long, value_name = "N", conflicts_with_all = ["all", "debugger", "since"], value_parser = clap::value_parser!(u32).range(1..=100_000))]
    sample: Option<u32>,
    /// Repeat a search; 0 picks a seed at random
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The longest input, such as 4096 or 4k
    #[arg(long, value_name = "SIZE", value_parser = units::input_len)]
    max_len: Option<u64>,
    /// A dictionary of words to insert
    #[arg(long, value_name = "FILE")]
    dict: Vec<PathBuf>,
    /// Report a failing input as it was found
    #[arg(long)]
    no_minimize: bool,
    /// Run the files under this debugger, such as gdb
    #[arg(long, value_name = "PROGRAM", conflicts_with = "all")]
    debugger: Option<PathBuf>,
    /// How to search [default: guided]
    #[arg(long, value_parser = ["guided", "classic"])]
    strategy: Option<String>,
    /// How an input's weight falls along its line of descent [default: min]
    #[arg(long, value_parser = ["min", "product", "lukasiewicz"])]
    t_norm: Option<String>,
    /// The degree that --t-norm combines, above 0 and at most 1 [default: 0.9]
    #[arg(long, value_name = "D", value_parser = units::degree)]
    confidence: Option<f64>,
    #[command(flatten)]
    review: Review,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Run {
    fn run(mut self, out: Output) -> Result<Outcome> {
        let since = self.review.begin(out, &self.launch.build.location)?;
        let is_endless = self.time.is_none() && self.runs.is_none() && self.until_plateau.is_none();
        if since.is_some() {
            (self.keep_going, self.time) =
                (true, self.time.or(is_endless.then_some(TIME_FOR_CHANGES)));
        } else if self.all && is_endless {
            bail!("--all needs a budget, or the first target would never end\nAdd one, such as `--time 10min`.");
        }
        let searches = Searches {
            launch: &self.launch,
            review: &self.review,
            options: self.options(self.budget()),
            minimizes: !self.no_minimize,
            preconditions: Default::default(),
        };
        if self.all || since.is_some() && self.words.is_empty() {
            let projects = self.launch.build.location.in_scope()?;
            let targets = Vec::from_iter(projects.iter().flat_map(Project::targets));
            return searches.fuzz_in_turns(out, (&targets, Vec::new()), since.as_ref());
        }
        let project = selection::project(&self.launch.build.location, &self.words)?;
        let (target, paths) = selection::target_and_paths(&project, &self.words)?;
        if let Some(program) = &self.debugger {
            if paths.is_empty() || paths.iter().any(|path| path.is_dir()) {
                bail!("--debugger runs files, and does not search\nName an input that fails.");
            }
            return files::debug(
                &Launcher::build_as_recorded(target, &self.launch, out.for_target(), &paths)?,
                program,
                &paths,
            );
        }
        if !paths.iter().all(|path| path.is_dir()) {
            ensure!(since.is_none(), "--since searches, and takes no files\nPut them among the seeds, and run `cargo fuzzpath test --since`.");
            if self.sample.is_some() {
                bail!("--sample shows what a search makes, and files were named\nPrint those with `cargo fuzzpath fmt`.");
            }
            let launcher =
                Launcher::build_as_recorded(target, &self.launch, out.for_target(), &paths)?;
            return files::run(
                out,
                &launcher,
                &paths,
                self.options(Budget { time: None, ..self.budget() }),
            );
        }
        match since {
            Some(since) => searches.fuzz_in_turns(out, (&[target], paths), Some(&since)),
            None => searches.fuzz_one(out, target, paths),
        }
    }
}

impl Run {
    fn budget(&self) -> Budget {
        match (self.sample, self.time.or(self.until_plateau), self.runs) {
            (Some(wanted), None, None) => Samples::budget(wanted),
            _ => Budget { time: self.time, runs: self.runs },
        }
    }

    fn options(&self, budget: Budget) -> SearchOptions<'_> {
        SearchOptions {
            budget,
            until_plateau: self.until_plateau,
            jobs: self.jobs,
            keeps_going: self.keep_going,
            seed: self.seed,
            max_len: self.max_len,
            dictionaries: &self.dict,
            strategy: self.strategy.as_deref(),
            t_norm: self.t_norm.as_deref(),
            confidence: self.confidence,
            samples: self.sample,
        }
    }
}
