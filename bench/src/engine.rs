//! The fuzzers that race.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Fuzzpath,
    /// cargo-fuzz with `-s none`
    Libfuzzer,
    /// cargo-fuzz with its default sanitizer
    Asan,
    /// cargo-fuzz with `-s none`, linked to the library given by --libafl
    Libafl,
    /// AFL++, from the folder given by --afl
    Afl,
}

impl Engine {
    pub const ALL: [Self; 5] =
        [Self::Fuzzpath, Self::Libfuzzer, Self::Asan, Self::Libafl, Self::Afl];

    /// The name of the engine's folders.
    pub fn key(self) -> &'static str {
        match self {
            Self::Fuzzpath => "fuzzpath",
            Self::Libfuzzer => "libfuzzer",
            Self::Asan => "asan",
            Self::Libafl => "libafl",
            Self::Afl => "afl",
        }
    }

    /// Whether the engine goes on past a failure only by being started again.
    pub fn ends_at_a_failure(self) -> bool {
        matches!(self, Self::Libfuzzer | Self::Asan | Self::Libafl)
    }

    /// The number of runs that the engine last reported in its output.
    pub fn runs(self, log: &str) -> Option<u64> {
        let label = match self {
            Self::Libafl => "executions:",
            _ => "stat::number_of_executed_units:",
        };
        last_number(log, label)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Fuzzpath => "fuzzpath",
            Self::Libfuzzer => "libFuzzer",
            Self::Asan => "libFuzzer + ASan",
            Self::Libafl => "LibAFL",
            Self::Afl => "AFL++",
        })
    }
}

/// The number that follows the last `label` in `log`.
pub fn last_number(log: &str, label: &str) -> Option<u64> {
    let (_, rest) = log.rsplit_once(label)?;
    let mut digits = rest.trim_start().split(|c: char| !c.is_ascii_digit());
    digits.next()?.parse().ok()
}

#[test]
fn the_last_figure_in_a_log_is_the_one_read() {
    let log = "#4 pulse cov: 12 ft: 13\n#9 DONE cov: 345 ft: 678\n";
    assert_eq!(last_number(log, "cov:"), Some(345));
    assert_eq!(last_number(log, "executions:"), None);
}
