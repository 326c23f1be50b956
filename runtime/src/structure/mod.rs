//! Learns from a target how an input is built: which bytes feed its comparisons, its checksums and its
//! lengths. The search, the minimizer and the oracle each bring their own way to run an input.

pub mod influence;
pub mod lengths;
pub mod levers;
mod seals;

pub use seals::{Mending, Seals};

use crate::executor::Halt;
use crate::sys::trace::Trace;

/// Runs inputs with their comparisons traced.
pub trait Tracer {
    fn trace(&mut self, input: &[u8]) -> Result<(), Halt>;

    /// The trace of the last run.
    fn last(&self) -> &Trace;

    /// If there is a failure to keep, whether the last run gave it.
    fn has_kept_failure(&self) -> Option<bool> {
        None
    }

    /// Whether optional work is to end.
    fn is_spent(&self) -> bool {
        false
    }

    /// Makes an input what the target would get for it.
    fn normalize(&self, _input: &mut [u8]) {}
}
