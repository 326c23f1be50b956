//! A target's settings: the manifest's defaults, then its own table there, then the command line.

use crate::base::{disk, units};
use clap::{Args, ValueEnum};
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
    /// Whether the kernel keeps it from the files, the network and the processes around it.
    pub is_confined: bool,
    /// Crates to leave out of coverage, sorted, and named as in `use`.
    pub excluded_crates: Vec<String>,
}

impl Settings {
    /// These, with the command line's sanitizer if it names one.
    pub fn with_sanitizer(self, sanitizer: Option<Sanitizer>) -> Self {
        Self { sanitizer: sanitizer.or(self.sanitizer), ..self }
    }

    /// These, with more dictionaries.
    pub fn with_dictionaries(mut self, files: impl Iterator<Item = PathBuf>) -> Self {
        for file in files {
            if !self.dictionaries.iter().any(|known| disk::is_within(known, &file)) {
                self.dictionaries.push(file);
            }
        }
        self
    }

    /// These, with the limits that the command line gives.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self {
            timeout: limits.timeout.or(self.timeout),
            memory_limit: limits.memory_limit.or(self.memory_limit),
            caught_panics: limits.caught_panics.or(self.caught_panics),
            ..self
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
}

/// The options that decide whether an input fails.
#[derive(Args, Clone, Copy, Default, PartialEq)]
pub struct Limits {
    /// The time limit for one input; 0 is none [default: 10s]
    #[arg(long, value_name = "T", value_parser = units::duration)]
    pub timeout: Option<Duration>,
    /// The limit on memory, and on one allocation; 0 is none [default: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = units::memory)]
    pub memory_limit: Option<u64>,
    /// What to make of a panic that the target catches [default: fail]
    #[arg(long, value_name = "WHAT", value_enum)]
    pub caught_panics: Option<CaughtPanics>,
}

/// The options that choose features of the fuzz package.
#[derive(Args, Clone, Default)]
pub struct Features {
    /// Features to turn on: of the fuzz package, or for `hunt` of the crate
    #[arg(long = "features", value_name = "FEATURES")]
    pub lists: Vec<String>,
    /// Turn on all of its features
    #[arg(long)]
    pub all_features: bool,
    /// Turn off its default features
    #[arg(long)]
    pub no_default_features: bool,
}

/// Whether a panic is a failure even though the target catches it.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum CaughtPanics {
    Fail,
    Ignore,
}

/// A sanitizer, or the choice to have none.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Sanitizer {
    None,
    Address,
    Leak,
    Thread,
    // Known only so that it can be refused with a reason.
    #[value(hide = true)]
    Memory,
}

impl Sanitizer {
    /// Its name for `-s`, and for the compiler.
    pub fn name(self) -> &'static str {
        match self {
            Sanitizer::None => "none",
            Sanitizer::Address => "address",
            Sanitizer::Leak => "leak",
            Sanitizer::Thread => "thread",
            Sanitizer::Memory => "memory",
        }
    }
}
