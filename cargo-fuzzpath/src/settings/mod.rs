//! A target's settings: the manifest's defaults, then its own table there, then the command line.

mod manifest;

use crate::base::units::seconds;
use crate::cli::{BuildOptions, CaughtPanics, Launch, Sanitizer};
use crate::project::Project;
use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// How one target is built and run. What is not set is left to the binary's defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub dictionaries: Vec<PathBuf>,
    pub max_len: Option<u64>,
    pub timeout: Option<Duration>,
    pub memory_limit: Option<u64>,
    pub sanitizer: Option<Sanitizer>,
    pub caught_panics: Option<CaughtPanics>,
    /// Crates to leave out of coverage, sorted, and named as in `use`.
    pub excluded_crates: Vec<String>,
}

/// A flag of the binary's: its name and its value.
pub type Flag = (&'static str, OsString);

impl Settings {
    /// What the manifest says of a target. A mistake in any target's settings is an error.
    pub fn of(project: &Project, target: &str) -> Result<Self> {
        manifest::read(project, target)
    }

    /// These, with what the command line says of the build.
    pub fn with_build(self, options: &BuildOptions) -> Self {
        Self { sanitizer: options.sanitizer.or(self.sanitizer), ..self }
    }

    /// These, with all that the command line says.
    pub fn with_launch(self, launch: &Launch) -> Self {
        Self {
            timeout: launch.timeout.or(self.timeout),
            memory_limit: launch.memory_limit.or(self.memory_limit),
            caught_panics: launch.caught_panics.or(self.caught_panics),
            ..self.with_build(&launch.build)
        }
    }

    /// Whether one run of cargo can build a target with these and one with the `other`.
    pub fn builds_like(&self, other: &Self) -> bool {
        self.sanitizer_name() == other.sanitizer_name()
            && self.excluded_crates == other.excluded_crates
    }

    /// The sanitizer's name, if one is on.
    pub fn sanitizer_name(&self) -> Option<&'static str> {
        self.sanitizer.filter(|&sanitizer| sanitizer != Sanitizer::None).map(Sanitizer::name)
    }

    /// The flags that decide whether an input fails.
    pub fn run_flags(&self) -> Vec<Flag> {
        let ignores = |panics| u8::from(panics == CaughtPanics::Ignore).to_string();
        let values = [
            ("timeout", self.timeout.map(seconds)),
            ("rss_limit_mb", self.memory_limit.map(|bytes| (bytes >> 20).to_string())),
            ("ignore_caught_panics", self.caught_panics.map(ignores)),
        ];
        values.into_iter().filter_map(|(name, value)| Some((name, value?.into()))).collect()
    }

    /// The flags that only a search needs. Any `dictionaries` take the place of the manifest's.
    pub fn search_flags(&self, dictionaries: &[PathBuf]) -> Vec<Flag> {
        let files = if dictionaries.is_empty() { &self.dictionaries } else { dictionaries };
        let max_len = self.max_len.map(|len| ("max_len", len.to_string().into()));
        max_len.into_iter().chain(files.iter().map(|file| ("dict", file.into()))).collect()
    }
}
