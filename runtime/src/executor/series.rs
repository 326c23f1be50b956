//! A worker's side of [`super::Forked`]: runs some inputs, and leaves what they showed in memory
//! that outlives it.

use super::in_process::InProcess;
use super::observation::{Observation, Observe, Steps};
use super::{Executor, Outcome};
use crate::common::wire::wire;
use crate::sys::branches::BranchList;
use crate::sys::journal::Journal;
use crate::sys::recording::Recording;
use crate::sys::recovery::KnownPanics;
use crate::sys::trace::Tracing;
use std::borrow::Cow;

/// The parts of an [`Observe`] that a supervisor can ask of a worker.
#[derive(Clone, Copy, PartialEq)]
pub struct Order {
    all_hits: bool,
    is_traced: bool,
    steps: Option<Steps>,
    branches: usize,
    usage: bool,
    /// Whether the worker is to wait for more inputs, and to live through the known panics.
    pub stays: bool,
}
wire!(struct Order { all_hits, is_traced, steps, branches, usage, stays });

impl Order {
    pub fn of(observe: &Observe) -> Self {
        let &Observe { all_hits, trace, steps, branches, usage, .. } = observe;
        Self {
            all_hits,
            is_traced: trace.is_some() || branches > 0,
            steps,
            branches,
            usage,
            stays: false,
        }
    }

    /// Whether a run may start where another has paused. It would lack that one's hits, branches and time.
    pub fn may_resume(self) -> bool {
        !self.all_hits && !self.is_traced && !self.usage && !self.stays
    }

    /// What is recorded after each run. Steps and branches are written as they happen instead,
    /// since they are wanted most of a run that dies.
    fn recorded(self) -> Observe<'static> {
        let trace = self.is_traced.then_some(Tracing::Comparisons);
        Observe { all_hits: self.all_hits, trace, usage: self.usage, ..Observe::default() }
    }
}

/// Where a supervisor's workers leave their observations.
pub struct Results {
    recording: Recording,
    pub journal: Option<Journal>,
    branches: BranchList,
    pub known_panics: KnownPanics,
}

impl Results {
    pub fn new() -> std::io::Result<Self> {
        let recording = Recording::new()?;
        Ok(Self {
            recording,
            journal: Journal::new()?,
            branches: BranchList::new()?,
            known_panics: KnownPanics::new()?,
        })
    }

    /// The worker's part: runs the inputs, up to the first that fails. It calls `make_room` to have
    /// the supervisor [`Self::take_runs`].
    pub fn produce(
        &self,
        executor: &mut InProcess,
        order: Order,
        inputs: &mut dyn Iterator<Item = Cow<[u8]>>,
        make_room: &dyn Fn(),
    ) {
        if let Some((journal, steps)) = self.journal.as_ref().zip(order.steps) {
            steps.listen(journal);
        }
        if order.branches > 0 {
            self.branches.listen(order.branches);
        }
        let (observe, mut seen) = (order.recorded(), Observation::default());
        for input in inputs {
            if order.all_hits {
                executor.clear_counters();
            }
            let ran = executor
                .lead_up_to(&input)
                .and_then(|last| executor.run(last, &observe, &mut seen));
            let Ok(outcome @ (Outcome::Accepted | Outcome::Rejected)) = ran else { return };
            if observe.optional_parts() != 0 {
                self.recording.put(&[input.len() as u64]);
                seen.put(&outcome, &observe, &self.recording);
                self.recording.commit();
                if self.recording.is_full() {
                    make_room();
                }
            }
        }
    }

    /// The supervisor's part, while the worker waits or after its end: visits each run that was
    /// recorded, with its input's length and whether that was accepted.
    pub fn take_runs(
        &self,
        order: Order,
        seen: &mut Observation,
        visit: &mut dyn FnMut(usize, &Observation, bool),
    ) {
        while let Some([len]) = self.recording.take_array::<u64, 1>() {
            let Some(outcome) = seen.take(&order.recorded(), &self.recording) else { break };
            visit(len as usize, seen, outcome.is_accepted());
        }
        self.recording.erase();
    }

    /// After the worker's end: takes the steps and the branches of its last run.
    pub fn take_last(&self, order: Order, seen: &mut Observation) {
        if let Some(journal) = self.journal.as_ref().filter(|_| order.steps.is_some()) {
            journal.take(&mut seen.journal);
        }
        if order.branches > 0 {
            seen.branches = self.branches.read();
        }
    }
}
