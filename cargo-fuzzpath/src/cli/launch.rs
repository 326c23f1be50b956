//! The arguments of every command that starts a target.

use crate::compile::BuildOptions;
use crate::project::settings::{CaughtPanics, Limits};
use clap::{Args, ValueEnum};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Args)]
pub struct OneInput {
    /// The target, unless the input tells it; then a file, or the start of an artifact's name
    #[arg(value_name = "INPUT", required = true)]
    pub words: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: Launch,
}

/// How to build and start a target.
#[derive(Args, Clone)]
pub struct Launch {
    #[command(flatten)]
    pub limits: Limits,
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
            ("--timeout", self.limits.timeout.map(|time| format!("{}s", time.as_secs_f64()))),
            ("--memory-limit", self.limits.memory_limit.map(|bytes| format!("{}MiB", bytes >> 20))),
            ("--caught-panics", self.limits.caught_panics.and_then(name)),
        ];
        let pairs =
            values.into_iter().filter_map(|(name, value)| Some([name.into(), value?.into()]));
        self.build.words().into_iter().chain(pairs.flatten()).collect()
    }
}
