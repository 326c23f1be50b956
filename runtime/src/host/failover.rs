//! Lets a search outlive the target's deaths, at the price of one fork for each.
//!
//! The worker becomes a *standby*. It forks a *primary*, which carries the search on and records
//! each answer that it gets. When the primary dies, the standby takes the same steps with the
//! recorded answers, gets the failure as the outcome of the next run, and forks the next primary.
//! So the search forgets nothing.

use super::direct::Direct;
use super::link::{Link, HAS_PRIMARY, HAS_THREADS, IS_RECORDING_FULL};
use super::{CustomMutation, Host, Notice, Source};
use crate::base::hash::digest;
use crate::common::failure::Failure;
use crate::executor::{Executor, Halt, Observation, Observe, Outcome};
use crate::process::monitor::Monitor;
use crate::sys::counters::Hit;
use crate::sys::platform::{process, Child};
use crate::sys::slot::Phase;
use crate::sys::target::{self, LiveTarget, Mutate, Settings};
use crate::sys::{modules, trace};
use std::sync::atomic::Ordering::Relaxed;

/// What this process is.
enum Role {
    /// The standby, when it has caught up with its last primary.
    Standby,
    /// The standby on its way there, and the failure that it will then meet.
    Replaying(Option<Box<Failure>>),
    Primary,
    /// It runs the target with no standby.
    Alone,
}

/// Where the answer to a question is.
enum Answer {
    /// It is yet to be found out.
    Unknown,
    /// It comes next in the recording.
    Recorded,
    /// The primary died of the question.
    Failure(Box<Failure>),
}

/// A host whose runs may end in a failure.
pub struct Failover<'a> {
    direct: Direct<'a>,
    monitor: &'a Monitor,
    link: &'a Link,
    role: Role,
    may_have_threads: bool,
    /// The edges that the standby has taken itself.
    is_warm: Vec<bool>,
    /// It does without a primary after this many runs with no failure, since taking every step
    /// twice slows a fast target down.
    patience: u64,
    runs_at_failure: u64,
}

impl<'a> Failover<'a> {
    /// If the monitor's workers skip the set-up, the standby stays clear of the target, and each
    /// primary runs the set-up.
    pub fn new(direct: Direct<'a>, monitor: &'a Monitor, link: &'a Link, patience: u64) -> Self {
        process::become_supervisor();
        // Or each primary would read the code anew.
        trace::count_hidden_sites();
        Self {
            direct,
            monitor,
            link,
            role: Role::Standby,
            may_have_threads: !monitor.settings.skips_set_up,
            is_warm: vec![false; modules::edge_limit()],
            patience,
            runs_at_failure: 0,
        }
    }

    /// Begins a question, which `key` stands for. If its answer is unknown, this returns in a process
    /// that may find it out, and must then [`Self::record`] it.
    #[inline]
    fn ask(&mut self, key: u64) -> Result<Answer, Halt> {
        let recording = &self.link.recording;
        loop {
            match &mut self.role {
                Role::Primary if recording.is_full() => {
                    self.link.flags.set(IS_RECORDING_FULL, true);
                    self.finish();
                }
                Role::Primary | Role::Alone => return Ok(Answer::Unknown),
                Role::Standby => {
                    self.direct.executor.check_budget()?;
                    self.hand_over();
                }
                Role::Replaying(failure) if !recording.has_more() => {
                    let failure = failure.take();
                    self.role = Role::Standby;
                    if let Some(failure) = failure {
                        return Ok(Answer::Failure(failure));
                    }
                }
                Role::Replaying(_) if recording.take_array() == Some([key]) => {
                    return Ok(Answer::Recorded)
                }
                // The primary went another way, as it may if the target corrupts memory. Here is as
                // good a place to go on from, and its finds are in its outbox.
                Role::Replaying(_) => {
                    self.role = Role::Standby;
                    self.direct.forget_imports();
                }
            }
        }
    }

    /// Records the answer that `put` writes, if there is a standby to read it.
    #[inline]
    fn record(&self, key: u64, put: impl FnOnce()) {
        if matches!(self.role, Role::Primary) {
            self.link.recording.put(&[key]);
            put();
            self.link.recording.commit();
        }
    }

    /// A question whose answer is some bytes, or none.
    fn ask_for_bytes(
        &mut self,
        key: u64,
        mut find_out: impl FnMut(&mut Direct) -> Result<Option<Vec<u8>>, Halt>,
    ) -> Result<Option<Vec<u8>>, Halt> {
        let recording = &self.link.recording;
        loop {
            match self.ask(key)? {
                // Memory can run out at any moment, but only a run has a failure for its outcome.
                Answer::Failure(_) => {}
                Answer::Recorded => {
                    let (mut bytes, is_some) = (Vec::new(), recording.take_array() == Some([1_u8]));
                    recording.take(&mut bytes);
                    return Ok(is_some.then_some(bytes));
                }
                Answer::Unknown => {
                    let bytes = find_out(&mut self.direct)?;
                    self.record(key, || {
                        recording.put(&[u8::from(bytes.is_some())]);
                        recording.put(bytes.as_deref().unwrap_or_default());
                    });
                    return Ok(bytes);
                }
            }
        }
    }

    /// What a target sets up on first use shows as new edges. If the standby runs those inputs too,
    /// which are known to pass, every later primary is spared that work.
    fn warm_up(&mut self, input: &[u8], hits: &[Hit]) {
        let mut is_new = false;
        for hit in hits {
            is_new |= !std::mem::replace(&mut self.is_warm[hit.edge as usize], true);
        }
        if is_new && !self.monitor.settings.skips_set_up {
            self.may_have_threads = true;
            let observe = Observe { is_repeat: true, ..Observe::default() };
            self.direct.executor.execute(input, &observe, &mut Observation::default());
        }
    }

    /// Forks a primary. This returns in the primary at once, and in the standby once that has ended.
    #[cold]
    fn hand_over(&mut self) {
        if std::mem::take(&mut self.may_have_threads) && !process::has_one_thread() {
            self.link.flags.set(HAS_THREADS, true);
            target::tear_down(self.monitor.slot());
        }
        self.link.recording.erase();
        process::flush_output();
        let slot = self.monitor.slot();
        let is_wanted = slot.runs.load(Relaxed) - self.runs_at_failure < self.patience;
        self.role = match is_wanted.then(Child::split).and_then(Result::ok) {
            Some(Some(primary)) => return self.stand_by(primary),
            Some(None) => Role::Primary,
            None => {
                process::become_worker();
                Role::Alone
            }
        };
        let executor = &mut self.direct.executor;
        if self.monitor.settings.skips_set_up {
            slot.enter(Phase::SetUp);
            let settings = Settings { skips_set_up: false, ..self.monitor.settings };
            let known_panics = executor.target.known_panics;
            executor.target = LiveTarget::start(slot, settings);
            executor.target.known_panics = known_panics;
        }
        executor.target.continue_in_fork();
        executor.clear_counters();
    }

    fn stand_by(&mut self, primary: Child) {
        let (slot, link) = (self.monitor.slot(), self.link);
        link.flags.set(HAS_PRIMARY, true);
        let end = self.monitor.wait(primary, &mut |bytes| link.set_primary_bytes(bytes));
        let is_recording_full = link.flags.set(IS_RECORDING_FULL, false);
        let mut failure = None;
        if !self.monitor.has_finished(&end) {
            failure = link.report(&end, &self.direct.exchange.doorbell);
            self.monitor.forget_death();
            slot.is_repeating.store(false, Relaxed);
            self.runs_at_failure = slot.runs.load(Relaxed);
        } else if !is_recording_full {
            self.finish();
        }
        slot.enter(Phase::Engine);
        link.flags.set(HAS_PRIMARY, false);
        self.role = Role::Replaying(failure);
    }

    fn finish(&self) -> ! {
        process::flush_output();
        self.monitor.slot().enter(Phase::Finished);
        process::exit_now(0)
    }
}

impl Executor for Failover<'_> {
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        if matches!(self.role, Role::Alone) {
            return self.direct.run(input, observe, seen);
        }
        let key = digest(input) ^ observe.optional_parts();
        let recording = &self.link.recording;
        match self.ask(key)? {
            Answer::Unknown => {
                let outcome = self.direct.run(input, observe, seen)?;
                self.record(key, || seen.put(&outcome, observe, recording));
                Ok(outcome)
            }
            Answer::Recorded => {
                let outcome = seen.take(observe, recording).unwrap_or(Outcome::Rejected);
                if outcome.is_accepted() {
                    self.warm_up(input, &seen.new_hits);
                }
                Ok(outcome)
            }
            Answer::Failure(failure) => {
                seen.clear(observe);
                Ok(Outcome::Failed(failure))
            }
        }
    }
}

impl Host for Failover<'_> {
    fn import(&mut self, source: Source, max_len: usize) -> Result<Option<Vec<u8>>, Halt> {
        self.ask_for_bytes(source as u64, |direct| direct.import(source, max_len))
    }

    fn mutate(
        &mut self,
        mutation: &CustomMutation,
        mutant: &mut Vec<u8>,
        ours: &mut Mutate,
    ) -> Result<(), Halt> {
        let made = self.ask_for_bytes(mutation.seed.into(), |direct| {
            direct.mutate(mutation, mutant, ours).map(|()| Some(std::mem::take(mutant)))
        })?;
        *mutant = made.unwrap_or_default();
        Ok(())
    }

    /// A primary has told all that its standby comes to while it replays.
    fn tell(&mut self, notice: Notice) {
        if !matches!(self.role, Role::Replaying(_)) {
            self.direct.tell(notice);
        }
    }

    fn limit_runs(&mut self, runs: u64) {
        self.direct.limit_runs(runs);
    }
}
