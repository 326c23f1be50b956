//! Counts the failures that a search goes on after, and picks those that deserve a closer look.

use crate::common::failure::{Confirmation, Failure, Identity};

struct Row {
    identity: Identity,
    count: u64,
    /// What came of the last closer look.
    confirmation: Option<Confirmation>,
    /// Whether a case is waiting for such a look, or having one.
    is_open: bool,
    case: Option<Failure>,
}

/// One row for each identity, in the order met.
#[derive(Default)]
pub struct Tally(Vec<Row>);

impl Tally {
    /// An input that several workers run, such as a stored one, counts once.
    pub fn count(&mut self, failure: &Failure, is_repeat: bool) {
        let identity = &failure.identity;
        let at = self.0.iter().position(|row| row.identity == *identity).unwrap_or_else(|| {
            let identity = identity.clone();
            self.0.push(Row { identity, count: 0, confirmation: None, is_open: false, case: None });
            self.0.len() - 1
        });
        let row = &mut self.0[at];
        row.count += u64::from(!is_repeat);
        // Until an input fails alone too, others get their chance, ever more rarely.
        let is_memory = failure.memory_limit().is_some();
        let is_due = match row.confirmation {
            None => true,
            Some(Confirmation::Reproduced) => false,
            Some(_) => is_memory || row.count.is_power_of_two(),
        };
        if is_due && !row.is_open {
            (row.is_open, row.case) = (true, Some(failure.clone()));
        }
    }

    pub fn has_cases(&self) -> bool {
        self.0.iter().any(|row| row.is_open)
    }

    /// A case to look at, and what came of the last one with its identity.
    pub fn next_case(&mut self) -> Option<(Failure, Option<Confirmation>)> {
        self.0.iter_mut().find_map(|row| Some((row.case.take()?, row.confirmation)))
    }

    pub fn close(&mut self, identity: &Identity, confirmation: Confirmation) {
        for row in self.0.iter_mut().filter(|row| row.identity == *identity) {
            (row.is_open, row.confirmation) = (false, Some(confirmation));
        }
    }

    pub fn counts(&self) -> Vec<(Identity, u64)> {
        self.0.iter().map(|row| (row.identity.clone(), row.count.max(1))).collect()
    }
}
