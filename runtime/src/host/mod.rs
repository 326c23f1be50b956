//! The boundary between a search and all else. [`Host`] is the only way across.
//!
//! A search is a pure function of its seed and of its host's answers. [`Direct`] gives those from
//! the real target. [`Failover`] records them, and so can bring a search past a failure.

mod direct;
mod exchange;
mod failover;
mod figures;
mod link;
mod sampler;

pub use direct::Direct;
pub use exchange::{Exchange, Post};
pub use failover::Failover;
pub use figures::{Figure, Figures};
pub use link::Link;
pub use sampler::Sampler;

use crate::common::events::Sample;
use crate::executor::{Executor, Halt};
use crate::input::pump::Pump;
use crate::sys::counters::Hit;
use crate::sys::target::{self, Mutate};
use crate::sys::{journal, modules};

/// All that a search learns which its seed does not decide, and all that it does to the outside.
pub trait Host: Executor {
    /// The next input from a source, cut to a length, unless there is none now.
    fn import(&mut self, source: Source, max_len: usize) -> Result<Option<Vec<u8>>, Halt>;

    /// Has the target's own code change a mutant. That may call back into `ours`.
    fn mutate(
        &mut self,
        mutation: &CustomMutation,
        mutant: &mut Vec<u8>,
        ours: &mut Mutate,
    ) -> Result<(), Halt>;

    /// Passes on something that the search has come to.
    fn tell(&mut self, notice: Notice);

    /// From now on, no run is made once there have been so many.
    fn limit_runs(&mut self, runs: u64);
}

/// Where inputs come from that a search did not make.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The corpus and the seeds.
    Stored,
    /// Other jobs and commands, and this job's earlier workers.
    Shared,
}

/// A request to the target's `fuzz_crossover!` if there are two parents, and else to its
/// `fuzz_mutator!`.
pub struct CustomMutation<'a> {
    pub parents: Option<[&'a [u8]; 2]>,
    /// How often the mutator is applied.
    pub rounds: u32,
    pub seed: u32,
    pub max_len: usize,
}

/// What a search tells. All notices about one find have the same tag, however it is trimmed.
pub enum Notice<'a> {
    /// The stored inputs have been run.
    Loaded,
    Figures(&'a Figures),
    /// An accepted input has taken these edges for the first time.
    Reached(&'a [u32]),
    /// An edge differs between runs of one input.
    Unstable(u32),
    /// A find is yet to be trimmed. If the worker ends first, it is saved as it is.
    Waiting {
        tag: u64,
        input: &'a [u8],
    },
    /// A find is to be saved and shared. One that may be a duplicate is not, if other jobs were first
    /// with all of its hits.
    Kept {
        tag: u64,
        input: &'a [u8],
        hits: &'a [Hit],
        may_be_duplicate: bool,
    },
    Dropped {
        tag: u64,
    },
    /// Inputs that passed no longer do as they did. If the process has lived through a panic, it is to end.
    Spoilt,
    /// An input is to be tried with far more repeats than a search can afford.
    Pump(&'a Pump),
    Sample(Sample),
    Warning(&'a str),
}

/// What a search must know of the target beforehand.
#[derive(Clone, Copy, Default)]
pub struct Capabilities {
    pub edges: usize,
    /// Above the number of any edge, also in libraries that are yet to be opened.
    pub edge_limit: usize,
    /// The first edge that stands for a state of the target's and for no code, and the end of those.
    pub signals: [usize; 2],
    /// Whether it holds the harness for timelines. It need not use it.
    pub has_harness: bool,
    pub has_mutator: bool,
    pub has_crossover: bool,
}

impl Capabilities {
    /// Those of the target that this runtime is linked into.
    pub fn of_binary() -> Self {
        Self {
            edges: modules::edge_count(),
            edge_limit: modules::edge_limit(),
            signals: [modules::signals().start, modules::signals().end],
            has_harness: journal::harness_version().is_some(),
            has_mutator: target::has_custom_mutator(),
            has_crossover: target::has_custom_crossover(),
        }
    }
}
