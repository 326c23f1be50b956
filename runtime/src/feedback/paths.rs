//! Orders of branches that no recent run has taken.

use super::{Feedback, Purpose, Run, Setup};
use crate::executor::Observation;
use crate::host::{Figure, Figures};

const WORDS: usize = 1 << 14;

/// The paths seen lately. A new one earns no place in the corpus, since exact paths explode.
pub struct Paths {
    /// One bit for each.
    seen: Vec<u64>,
    seen_count: usize,
    /// How many new paths have been seen in all.
    total: usize,
}

impl Paths {
    /// Notes a path, and returns whether it is new.
    fn see(&mut self, path: u64) -> bool {
        let (word, bit) = ((path >> 40) as usize % WORDS, 1 << (path >> 34 & 63));
        if self.seen[word] & bit != 0 {
            return false;
        }
        // Forgetting keeps the memory bounded, and new paths from being taken for old ones.
        if self.seen_count == WORDS * 8 {
            self.seen.fill(0);
            self.seen_count = 0;
        }
        self.seen[word] |= bit;
        self.seen_count += 1;
        self.total += 1;
        true
    }
}

impl Feedback for Paths {
    /// Whether the path is new.
    type News = bool;

    fn new(_: &Setup) -> Self {
        Self { seen: vec![0; WORDS], seen_count: 0, total: 0 }
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, is_new: &mut bool) {
        *is_new = run.purpose == Purpose::Path
            && run.outcome.is_accepted()
            && self.see(run.seen.trace.path);
    }

    fn admit(&mut self, seen: &Observation) {
        self.see(seen.trace.path);
    }

    fn publish(&self, _: u64, figures: &mut Figures) {
        figures.set(Figure::Paths, self.total);
    }
}
