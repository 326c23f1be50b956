//! What came of a search.

use crate::common::events::Status;
use crate::common::failure::Failure;
use crate::launch::pair::Scrutiny;
use std::path::PathBuf;

/// A failure that a search met.
pub struct Met {
    /// The one that stands for all with its identity.
    pub failure: Failure,
    pub count: u64,
    /// The count with those of earlier searches.
    pub total: u64,
}

impl Met {
    /// One that has just been met for the first time.
    pub fn once(failure: Failure) -> Self {
        Self { failure, count: 1, total: 1 }
    }
}

/// The last status of a search, and its failures.
#[derive(Default)]
pub struct Summary {
    pub seed: u64,
    pub status: Status,
    pub failures: Vec<Met>,
    pub scrutiny: Scrutiny,
    /// Whether the search went on after a failure.
    pub went_on: bool,
    /// False if a flag such as `-merge=1` gave the binary another job.
    pub has_started: bool,
    /// Those of its inputs.
    pub folders: Vec<PathBuf>,
}

impl Summary {
    /// Takes in a later search on the same target, after this one found nothing.
    pub fn extend(&mut self, mut later: Self) {
        later.status.elapsed += self.status.elapsed;
        later.status.runs += self.status.runs;
        later.status.rejected += self.status.rejected;
        later.status.sanitized += self.status.sanitized;
        *self = Self { seed: self.seed, ..later };
    }
}
