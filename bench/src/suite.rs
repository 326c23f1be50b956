//! The targets to race on, and the options that choose among them.

use crate::{files, samples};
use anyhow::{ensure, Result};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Suite {
    /// Edges in eight real crates
    Reach,
    /// Edges in the real crates of bench/targets
    Added,
    /// Distinct panics in old releases of real crates
    Deep,
    /// Time to a failure in old releases of real crates
    Faults,
    /// Time to a planted failure, one search skill a target
    Puzzles,
}

/// What a suite's trials are compared by.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Score {
    Edges,
    /// The number of distinct places that panic.
    Panics,
    /// Seconds to the first failure.
    Time,
}

/// The target in [`Suite::Added`] that does nothing, and so has no edges to race for.
pub const EMPTY: &str = "empty";

impl Suite {
    pub const ALL: [Self; 5] = [Self::Reach, Self::Added, Self::Deep, Self::Faults, Self::Puzzles];

    /// What the suite's trials are compared by.
    pub fn score(self) -> Score {
        match self {
            Self::Reach | Self::Added => Score::Edges,
            Self::Deep => Score::Panics,
            Self::Faults | Self::Puzzles => Score::Time,
        }
    }

    pub fn project(self) -> Project {
        let folder = match self {
            Self::Added => "bench/targets".into(),
            _ => format!("tests/suites/{self}"),
        };
        Project { name: self.to_string(), source: files::repository().join(folder) }
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Reach => "reach",
            Self::Added => "added",
            Self::Deep => "deep",
            Self::Faults => "faults",
            Self::Puzzles => "puzzles",
        })
    }
}

/// A cargo-fuzz project.
pub struct Project {
    pub name: String,
    pub source: PathBuf,
}

impl Project {
    pub fn target_names(&self) -> Result<Vec<String>> {
        let sources = files::list(&self.source.join("fuzz_targets"))?;
        let stems = sources.iter().filter_map(|path| path.file_stem());
        let mut names: Vec<String> = stems.map(|stem| stem.to_string_lossy().into()).collect();
        names.sort();
        Ok(names)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SuiteTarget {
    pub suite: Suite,
    #[serde(rename = "target")]
    pub name: String,
}

impl SuiteTarget {
    fn answers_to(&self, name: &str) -> bool {
        name == self.name || name == self.to_string()
    }
}

impl fmt::Display for SuiteTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.suite, self.name)
    }
}

/// The targets of `suites` that answer to one of `names`, or all when there are no names.
pub fn select(suites: &[Suite], names: &[String]) -> Result<Vec<SuiteTarget>> {
    let mut targets = Vec::new();
    for suite in Suite::ALL.into_iter().filter(|s| suites.contains(s)) {
        let names = suite.project().target_names()?.into_iter();
        targets.extend(names.filter(|n| n != EMPTY).map(|name| SuiteTarget { suite, name }));
    }
    for name in names {
        let known = || targets.iter().map(SuiteTarget::to_string).collect::<Vec<_>>();
        ensure!(
            targets.iter().any(|target| target.answers_to(name)),
            "no target `{name}` among {}",
            known().join(", ")
        );
    }
    targets.retain(|target| names.is_empty() || names.iter().any(|name| target.answers_to(name)));
    Ok(targets)
}

#[derive(clap::Args)]
pub struct Selection {
    /// Suites to run, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "reach,added,deep,faults,puzzles")]
    suites: Vec<Suite>,
    /// Run only these targets, each as NAME or SUITE/NAME
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// Start from small valid files, and run only the targets that have some
    #[arg(long)]
    pub samples: bool,
    /// Trials of each engine on each target
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub trials: u32,
    /// The first trial's seed; later trials count up from it
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..1 << 31))]
    seed: u32,
    /// Trials to run at once, each on a core of its own
    #[arg(long, default_value_t = 2)]
    pub lanes: usize,
}

impl Selection {
    pub fn targets(&self) -> Result<Vec<SuiteTarget>> {
        let mut targets = select(&self.suites, &self.targets)?;
        if self.samples {
            targets.retain(|target| !samples::of(target).is_empty());
            ensure!(!targets.is_empty(), "none of the chosen targets has samples");
        }
        Ok(targets)
    }

    /// The files that a target's corpus starts with.
    pub fn samples(&self, target: &SuiteTarget) -> Vec<Vec<u8>> {
        if self.samples {
            samples::of(target)
        } else {
            Vec::new()
        }
    }

    pub fn seeds(&self) -> impl Iterator<Item = u32> {
        (self.seed..).take(self.trials as usize)
    }
}

#[test]
fn a_bare_name_selects_from_every_suite_and_a_qualified_name_from_one() {
    let count = |name: &str| select(&Suite::ALL, &[name.into()]).map(|t| t.len()).ok();
    assert_eq!(count("markdown"), Some(2));
    assert_eq!(count("faults/markdown"), Some(1));
    assert_eq!(count(EMPTY), None);
}
