//! Counts the failures that a search goes on after, and picks those that deserve a closer look.

use crate::common::failure::{Confirmation, Failure, Identity, Kind};
use crate::modes::confirm::Past;

struct Row {
    identity: Identity,
    count: u64,
    /// What came of the last closer look.
    confirmation: Option<Confirmation>,
    /// Whether a case is waiting for such a look, or having one.
    is_open: bool,
    case: Option<Case>,
    /// The memory error that it comes of, and is counted as.
    cause: Option<Identity>,
}

/// A failure, and what its process ran before if a history is to be sought.
pub struct Case {
    pub failure: Failure,
    pub past: Option<Past>,
}

/// One row for each identity, in the order met.
#[derive(Default)]
pub struct Tally(Vec<Row>);

impl Tally {
    /// A run that was cut short may have been on its way to the limit on memory.
    fn row_of(&self, identity: &Identity) -> Option<usize> {
        let is_in_same_loop = |row: &Row| {
            identity.kind == Kind::Timeout
                && row.identity.was_stopped
                && row.identity.shares_place_with(identity)
        };
        self.0
            .iter()
            .position(|row| row.identity.is_same_as(identity))
            .or_else(|| self.0.iter().position(is_in_same_loop))
    }

    /// Whether such a failure has been counted.
    pub fn knows(&self, failure: &Failure) -> bool {
        self.row_of(&failure.identity).is_some()
    }

    /// Adds to the count of a failure, if that is known.
    pub fn add(&mut self, identity: &Identity, times: impl FnOnce() -> u64) {
        if let Some(at) = self.row_of(identity) {
            self.0[at].count += times();
        }
    }

    /// An input that several workers run, such as a stored one, counts once.
    pub fn count(
        &mut self,
        failure: &Failure,
        is_repeat: bool,
        past: impl FnOnce() -> Option<Past>,
    ) {
        let identity = &failure.identity;
        let at =
            self.0.iter().position(|row| row.identity.is_same_as(identity)).unwrap_or_else(|| {
                let identity = identity.clone();
                self.0.push(Row {
                    identity,
                    count: 0,
                    confirmation: None,
                    is_open: false,
                    case: None,
                    cause: None,
                });
                self.0.len() - 1
            });
        let row = &mut self.0[at];
        // One with no place would take in every later one.
        if row.identity.places.is_empty() {
            row.identity = identity.clone();
        }
        row.count += u64::from(!is_repeat);
        // Until an input fails alone too, others get their chance, ever more rarely.
        let is_memory = failure.memory_limit().is_some();
        let is_due = match row.confirmation {
            None => true,
            Some(Confirmation::Reproduced) => false,
            Some(_) => is_memory || row.count.is_power_of_two(),
        };
        if is_due && !row.is_open {
            let past = row.confirmation.is_none().then(past).flatten();
            (row.is_open, row.case) = (true, Some(Case { failure: failure.clone(), past }));
        }
    }

    /// A case to look at, its row, and what came of that row's last.
    pub fn next_case(&mut self) -> Option<(Case, usize, Option<Confirmation>)> {
        self.0
            .iter_mut()
            .enumerate()
            .find_map(|(at, row)| Some((row.case.take()?, at, row.confirmation)))
    }

    pub fn close(&mut self, at: usize, confirmation: Confirmation) {
        (self.0[at].is_open, self.0[at].confirmation) = (false, Some(confirmation));
    }

    /// Has a row count as a memory error, which has just been counted once for it.
    pub fn attribute(&mut self, at: usize, cause: Identity) {
        self.close(at, Confirmation::Reproduced);
        self.0[at].cause = Some(cause);
    }

    pub fn counts(&self) -> Vec<(Identity, u64)> {
        let effects =
            Vec::from_iter(self.0.iter().filter_map(|row| Some((row.cause.as_ref()?, row.count))));
        let total = |row: &Row| {
            let own = effects.iter().filter(|(cause, _)| cause.is_same_as(&row.identity));
            row.count.max(1) + own.map(|(_, count)| count.saturating_sub(1)).sum::<u64>()
        };
        let rows = self.0.iter().filter(|row| row.cause.is_none());
        rows.map(|row| (row.identity.clone(), total(row))).collect()
    }
}
