//! The arguments of `run`.

use crate::base::units;
use crate::launch::{Budget, LaunchOptions, SearchOptions};
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Run {
    /// The target, unless there is only one; then corpus folders to fuzz, or files to run
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    pub words: Vec<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    pub time: Option<Duration>,
    /// Stop after this long with no new edge
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    pub until_plateau: Option<Duration>,
    /// Stop after this many runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    pub runs: Option<u64>,
    /// Search with this many processes, which share their finds
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub jobs: u16,
    /// Go on after failures, and keep one input for each distinct one
    #[arg(long)]
    pub keep_going: bool,
    /// Fuzz every target in turn, and share --time or --runs among them
    #[arg(long, conflicts_with = "words")]
    pub all: bool,
    /// Repeat a search; 0 picks a seed at random
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The longest input, such as 4096 or 4k
    #[arg(long, value_name = "SIZE", value_parser = units::input_len)]
    pub max_len: Option<u64>,
    /// A dictionary of words to insert
    #[arg(long, value_name = "FILE")]
    pub dict: Vec<PathBuf>,
    /// Report a failing input as it was found
    #[arg(long)]
    pub no_minimize: bool,
    /// How to search [default: guided]
    #[arg(long, value_parser = ["guided", "classic"])]
    pub strategy: Option<String>,
    /// How an input's weight falls along its line of descent [default: min]
    #[arg(long, value_parser = ["min", "product", "lukasiewicz"])]
    pub t_norm: Option<String>,
    /// The degree that --t-norm combines, above 0 and at most 1 [default: 0.9]
    #[arg(long, value_name = "D", value_parser = units::degree)]
    pub confidence: Option<f64>,
    #[command(flatten)]
    pub launch: LaunchOptions,
}

impl Run {
    pub fn search(&self, budget: Budget) -> SearchOptions<'_> {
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
        }
    }
}
