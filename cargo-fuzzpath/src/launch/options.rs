//! The options of every command that starts a target.

use crate::compile::BuildOptions;
use crate::project::settings::{CaughtPanics, Limits, Settings};
use clap::{Args, ValueEnum};
use std::ffi::OsString;

/// How to build and start a target.
#[derive(Args, Clone)]
pub struct LaunchOptions {
    #[command(flatten)]
    pub limits: Limits,
    /// Let a target that would be confined write anywhere, use the network and start programs
    #[arg(long)]
    pub unconfined: bool,
    /// Flags for the binary, in libFuzzer's form
    #[arg(last = true, value_name = "LIBFUZZER FLAGS")]
    pub flags: Vec<OsString>,
    #[command(flatten)]
    pub build: BuildOptions,
}

impl LaunchOptions {
    /// Whether a target with these settings is confined.
    pub fn confines(&self, settings: &Settings) -> bool {
        settings.is_confined && !self.unconfined
    }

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
        let unconfined = self.unconfined.then(|| "--unconfined".into());
        self.build.words().into_iter().chain(pairs.flatten()).chain(unconfined).collect()
    }
}

/// For a command that takes no limits and no flags.
impl From<BuildOptions> for LaunchOptions {
    fn from(build: BuildOptions) -> Self {
        Self { limits: Limits::default(), unconfined: false, flags: Vec::new(), build }
    }
}
