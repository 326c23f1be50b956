//! Runs inputs. [`Executor`] is the one interface for that: an input and what to observe go in, and
//! an outcome comes out.
//!
//! [`InProcess`] calls the target, in a worker. [`Forked`] has a worker do so, for a supervisor.

mod checkpoints;
mod decoder;
mod fork_server;
mod forked;
mod in_process;
mod observation;
mod series;
mod sieve;
mod variants;

pub use decoder::{meaning, Decoder};
pub use forked::{Forked, Meanwhile};
pub use in_process::InProcess;
pub use observation::{Known, Observation, Observe, Steps, Usage};
pub use sieve::{Lines, Sieve};
pub use variants::{first_failure, short_limit, Likeness, Shortcuts, Variants};

use crate::base::Error;
use crate::common::failure::Failure;
use crate::sys::target::Return;

/// A way to run inputs.
pub trait Executor {
    /// Runs one input, and puts in `seen` what `observe` asks for.
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt>;

    /// Runs one input, and observes nothing.
    fn outcome(&mut self, input: &[u8]) -> Result<Outcome, Halt> {
        self.run(input, &Observe::default(), &mut Observation::default())
    }
}

/// What came of a run.
pub enum Outcome {
    Accepted,
    /// The target returned `Corpus::Reject`, or the input did not decode.
    Rejected,
    /// It ended in a known panic, which its process lived through. Only a search has these.
    Recovered,
    Failed(Box<Failure>),
}

impl From<Return> for Outcome {
    #[inline]
    fn from(returned: Return) -> Self {
        match returned {
            Return::Accepted => Self::Accepted,
            Return::Rejected => Self::Rejected,
            Return::Recovered => Self::Recovered,
        }
    }
}

impl Outcome {
    /// That of a run which came to its end.
    #[inline]
    pub fn passed(is_accepted: bool) -> Self {
        if is_accepted {
            Self::Accepted
        } else {
            Self::Rejected
        }
    }

    #[inline]
    pub fn is_accepted(&self) -> bool {
        matches!(self, Self::Accepted)
    }

    #[inline]
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Recovered | Self::Failed(_))
    }
}

/// Why no more can be run.
pub enum Halt {
    /// The user interrupted, or the time or the runs are used up.
    Stopped,
    /// Something went wrong that no input can be blamed for.
    Broken(Box<str>),
    /// No input of a search got as far as the code under test.
    Untested(Box<str>),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Broken(error.into())
    }
}
