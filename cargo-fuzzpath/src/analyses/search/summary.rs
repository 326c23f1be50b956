//! What came of a search.

use super::samples::Samples;
use crate::analyses::standing::Standing;
use crate::common::events::Status;
use crate::common::failure::Failure;
use crate::common::timeline::Census;
use crate::launch::pair::Scrutiny;
use std::path::PathBuf;

/// A failure that a search met.
#[derive(Clone)]
pub struct Met {
    /// The one that stands for all with its identity.
    pub failure: Failure,
    pub standing: Standing,
    pub count: u64,
    /// The count with those of earlier searches.
    pub total: u64,
}

impl Met {
    /// One that has just been met for the first time.
    pub fn once(failure: Failure, standing: Standing) -> Self {
        Self { failure, standing, count: 1, total: 1 }
    }
}

/// The last status of a search, and its failures.
#[derive(Default)]
pub struct Summary {
    pub seed: u64,
    pub status: Status,
    pub failures: Vec<Met>,
    /// The known ones that it went past, which are not among those.
    pub known: Vec<Met>,
    pub scrutiny: Scrutiny,
    pub samples: Samples,
    /// What the steps of a stateful target exercised, and where two runs of one timeline differed if they did.
    pub census: Census,
    pub unsteadiness: Option<String>,
    /// Whether the search went on after a failure.
    pub went_on: bool,
    /// False if a flag such as `-merge=1` gave the binary another job.
    pub has_started: bool,
    /// Those of its inputs.
    pub folders: Vec<PathBuf>,
}

impl Summary {
    /// Whether it has a failure that fails the command.
    pub fn has_failed(&self) -> bool {
        self.failures.iter().any(|it| it.standing.counts())
    }

    /// Takes in a later search on the same target, which started from this one's failures.
    pub fn extend(&mut self, mut later: Self) {
        for met in later.failures.iter_mut().chain(&mut later.known) {
            let earlier = self
                .failures
                .iter()
                .chain(&self.known)
                .find(|it| it.failure.is_same_as(&met.failure));
            met.count += earlier.map_or(0, |it| it.count);
            met.total = met.total.max(met.count);
        }
        later.census.add(std::mem::take(&mut self.census));
        later.unsteadiness = self.unsteadiness.take().or(later.unsteadiness);
        later.status.elapsed += self.status.elapsed;
        later.status.runs += self.status.runs;
        later.status.rejected += self.status.rejected;
        later.status.sanitized += self.status.sanitized;
        *self = Self { seed: self.seed, ..later };
    }
}
