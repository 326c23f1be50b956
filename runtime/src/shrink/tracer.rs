//! The minimizer's oracle as a tracer, for what [`crate::structure`] can learn.

use super::subject::Interruption;
use super::Oracle;
use crate::executor::Halt;
use crate::structure::Tracer;
use crate::sys::trace::Trace;

/// An oracle, and what its last traced run gave.
pub struct Traces<'a> {
    oracle: &'a mut dyn Oracle,
    last: (Trace, bool),
}

impl<'a> Traces<'a> {
    pub fn of(oracle: &'a mut dyn Oracle) -> Self {
        Self { oracle, last: Default::default() }
    }
}

impl Tracer for Traces<'_> {
    fn trace(&mut self, input: &[u8]) -> Result<(), Halt> {
        if self.oracle.should_stop() {
            return Err(Halt::Stopped);
        }
        self.last = self.oracle.trace(input);
        Ok(())
    }

    fn last(&self) -> &Trace {
        &self.last.0
    }

    fn has_kept_failure(&self) -> Option<bool> {
        Some(self.last.1)
    }
}

impl From<Halt> for Interruption {
    fn from(_: Halt) -> Self {
        Self::Stopped
    }
}
