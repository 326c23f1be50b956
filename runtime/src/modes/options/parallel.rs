//! The flags that say how many processes search, and which failures they go on after.

use crate::common::failure::Kind;
use std::time::Duration;

/// More workers than any machine has use for.
pub const MOST_WORKERS: usize = 4096;

/// Each field is the libFuzzer flag of about its name. A count of zero means that it was not given.
#[derive(Debug)]
pub struct Parallel {
    pub forks: usize,
    pub jobs: usize,
    pub workers: usize,
    /// Whether the jobs are those of one search, with one status.
    pub joins_jobs: bool,
    pub ignores_crashes: bool,
    pub ignores_timeouts: bool,
    pub ignores_ooms: bool,
    /// How often to look for inputs that other commands added to the corpus folder.
    pub reload: Option<Duration>,
}

impl Default for Parallel {
    fn default() -> Self {
        Self {
            forks: 0,
            jobs: 0,
            workers: 0,
            joins_jobs: false,
            ignores_crashes: false,
            ignores_timeouts: true,
            ignores_ooms: true,
            reload: Some(Duration::from_secs(1)),
        }
    }
}

impl Parallel {
    /// Whether to run whole searches with a log each.
    pub fn has_separate_jobs(&self) -> bool {
        self.jobs > 0 && !self.joins_jobs
    }

    pub fn jobs_at_once(&self) -> usize {
        let half_the_cores = || std::thread::available_parallelism().map_or(1, usize::from) / 2;
        self.jobs.min(if self.workers > 0 { self.workers } else { half_the_cores().max(1) })
    }

    /// How many jobs one search has.
    pub fn jobs_in_a_search(&self) -> usize {
        match self.forks {
            0 if self.jobs > 0 && self.joins_jobs => self.jobs_at_once(),
            forks => forks.max(1),
        }
    }

    /// Whether a search goes on after such a failure.
    pub fn survives(&self, kind: Kind) -> bool {
        self.forks > 0
            && match kind {
                Kind::Timeout if self.ignores_timeouts => true,
                Kind::OutOfMemory if self.ignores_ooms => true,
                _ => self.ignores_crashes,
            }
    }

    pub fn survives_any(&self) -> bool {
        [Kind::Panic, Kind::Timeout, Kind::OutOfMemory].into_iter().any(|kind| self.survives(kind))
    }
}
