//! What the subcommand can ask of a target that knows one failure.

use super::branch::Branch;
use super::wire::wire;
use std::time::Duration;

/// A request, with the type of its reply.
pub enum Question {
    /// An [`Answer`].
    Judge { input: Vec<u8> },
    /// A [`Traced`] run of the input with its checksums mended, with no more than `most` branches.
    Trace { input: Vec<u8>, most: usize },
    /// The input's `Option<Meaning>`.
    Decode { input: Vec<u8> },
    /// For each site, the `Vec<Frame>` of the user's there, innermost first.
    Locate { sites: Vec<u32> },
}
wire!(enum Question { Judge { input }, Trace { input, most }, Decode { input }, Locate { sites } });

/// How a variant of the failing input ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Passed,
    SameFailure,
    OtherFailure,
}
wire!(
    enum Answer {
        Passed,
        SameFailure,
        OtherFailure,
    }
);

/// A run with what it passed.
#[derive(Clone)]
pub struct Traced {
    pub answer: Answer,
    /// The first of them, in order.
    pub branches: Vec<Branch>,
    /// How many there were in all.
    pub total: u64,
    /// The processor time of a run that passed.
    pub time: Duration,
}
wire!(struct Traced { answer, branches, total, time });

/// What the subcommand can ask of a target while it reads texts, with the type of the reply.
pub enum Reading {
    /// The `Option<String>` that some bytes decode to, by this function of a step's argument or else as the whole input.
    Describe { describer: u64, input: Vec<u8> },
    /// The `Option<Timeline>` of a run.
    Play { input: Vec<u8> },
}
wire!(enum Reading { Describe { describer, input }, Play { input } });
