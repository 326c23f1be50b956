//! The arguments of every command that starts a target.

use super::BuildOptions;
use crate::base::units;
use clap::{Args, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct OneInput {
    /// The target, unless the input tells it; then a file, or the start of an artifact's name
    #[arg(value_name = "INPUT", required = true)]
    pub words: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: Launch,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum CaughtPanics {
    Fail,
    Ignore,
}

/// How to build and start a target.
#[derive(Args, Clone)]
pub struct Launch {
    /// The time limit for one input; 0 is none [default: 10s]
    #[arg(long, value_name = "T", value_parser = units::duration)]
    pub timeout: Option<Duration>,
    /// The limit on memory, and on one allocation; 0 is none [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::memory)]
    pub memory_limit: Option<u64>,
    /// What to make of a panic that the target catches [default: fail]
    #[arg(long, value_name = "WHAT", value_enum)]
    pub caught_panics: Option<CaughtPanics>,
    /// Flags for the binary, in libFuzzer's form
    #[arg(last = true, value_name = "LIBFUZZER FLAGS")]
    pub flags: Vec<OsString>,
    #[command(flatten)]
    pub build: BuildOptions,
}

impl Launch {
    /// The options that ask for the same build and limits again.
    pub fn words(&self) -> Vec<OsString> {
        let name = |panics: CaughtPanics| Some(panics.to_possible_value()?.get_name().to_owned());
        let values = [
            ("--timeout", self.timeout.map(|time| format!("{}s", time.as_secs_f64()))),
            ("--memory-limit", self.memory_limit.map(|bytes| format!("{}MiB", bytes >> 20))),
            ("--caught-panics", self.caught_panics.and_then(name)),
        ];
        let pairs =
            values.into_iter().filter_map(|(name, value)| Some([name.into(), value?.into()]));
        self.build.words().into_iter().chain(pairs.flatten()).collect()
    }
}
