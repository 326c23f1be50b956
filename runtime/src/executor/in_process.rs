//! Calls the target. Every input that is run, for whatever job, passes through here.

use super::observation::{Observation, Observe, Usage};
use super::sieve::Sifter;
use super::{Executor, Halt, Outcome};
use crate::common::history;
use crate::sys::allocation;
use crate::sys::counters::{Counters, Hit};
use crate::sys::journal::Journal;
use crate::sys::modules;
use crate::sys::platform::process;
use crate::sys::slot::Slot;
use crate::sys::target::{LiveTarget, Return};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// The executor inside a worker. A failure ends the process, for its supervisor to tell of.
pub struct InProcess<'a> {
    pub target: LiveTarget<'a>,
    /// The count of runs at which it stops.
    pub max_runs: u64,
    pub sifter: Option<Sifter<'a>>,
    counters: Counters,
    nothing_known: Vec<u8>,
    journal: Option<&'a Journal>,
}

impl<'a> InProcess<'a> {
    /// Steps can only be observed if there is a journal.
    pub fn new(target: LiveTarget<'a>, journal: Option<&'a Journal>) -> Self {
        let (counters, nothing_known) = (Counters::of_program(), Vec::new());
        Self { target, max_runs: u64::MAX, sifter: None, counters, nothing_known, journal }
    }

    #[inline]
    pub fn slot(&self) -> &'a Slot {
        self.target.slot()
    }

    /// Forgets the edges taken since the last run, such as by a set-up. They belong to no input.
    pub fn clear_counters(&mut self) {
        self.counters.clear();
    }

    /// Runs all but the last input of a history, and gives that or a plain input. The whole counts as
    /// one run.
    pub fn lead_up_to<'b>(&mut self, file: &'b [u8]) -> Result<&'b [u8], Halt> {
        let Some(entries) = history::parse(file) else { return Ok(file) };
        let (slot, mut runs) = (self.slot(), history::runs(&entries).peekable());
        while let Some(input) = runs.next() {
            if runs.peek().is_none() {
                return Ok(input);
            }
            self.check_budget()?;
            let is_accepted = self.target.run(input) == Return::Accepted;
            // One that has just passed a limit must still count.
            self.check_budget()?;
            slot.rejected.fetch_sub(u64::from(!is_accepted), Relaxed);
            slot.repeats.fetch_add(1, Relaxed);
        }
        Ok(file)
    }

    /// Whether another run may be made.
    #[inline]
    pub fn check_budget(&self) -> Result<(), Halt> {
        if self.slot().counted_runs() >= self.max_runs || self.slot().is_halted() {
            return Err(Halt::Stopped);
        }
        Ok(())
    }

    /// Like [`Executor::run`], whatever the budget.
    #[inline(always)]
    pub fn execute(&mut self, input: &[u8], observe: &Observe, seen: &mut Observation) -> Return {
        let is_bare = observe.trace.is_none()
            && observe.steps.is_none()
            && !observe.is_repeat
            && !observe.usage;
        let returned =
            if is_bare { self.target.run(input) } else { self.call_observed(input, observe, seen) };
        if let Some(sifter) = &mut self.sifter {
            sifter.sift(input);
        }
        let has = |hit: &Hit| self.counters.class(hit.edge) & hit.class != 0;
        seen.has_wanted = observe.wanted.is_empty() || observe.wanted.iter().all(has);
        let known = match returned {
            Return::Accepted => observe.known.if_accepted,
            Return::Rejected => observe.known.if_rejected,
            Return::Recovered => observe.known.if_recovered,
        };
        match known {
            _ if observe.all_hits => self.list_all_hits(known, seen),
            Some(known) => self.counters.drain(known, &mut seen.new_hits),
            None => {
                seen.new_hits.clear();
                self.counters.clear();
            }
        }
        returned
    }

    #[inline(never)]
    fn call_observed(&mut self, input: &[u8], observe: &Observe, seen: &mut Observation) -> Return {
        let (slot, journal) = (self.slot(), self.journal.filter(|_| observe.steps.is_some()));
        if observe.is_repeat {
            slot.repeats.fetch_add(1, Relaxed);
            slot.is_repeating.store(true, Relaxed);
        }
        journal.zip(observe.steps).inspect(|(journal, steps)| steps.listen(journal));
        let started = observe.usage.then(|| {
            allocation::take_largest_request();
            (Instant::now(), process::processor_time())
        });
        let returned = match observe.trace {
            Some(tracing) => {
                let before = allocation::requested_bytes();
                let returned = seen.trace.record(&mut self.target, input, tracing);
                let bytes = allocation::requested_bytes().wrapping_sub(before) + input.len();
                seen.cost = seen.trace.steps + bytes as u64 / 64;
                returned
            }
            None => self.target.run(input),
        };
        if let Some((started, used)) = started {
            let largest_request = allocation::take_largest_request() as u64;
            seen.usage = Usage {
                time: started.elapsed(),
                processor_time: process::processor_time() - used,
                largest_request,
            };
        }
        if let Some(journal) = journal {
            journal.stop();
            journal.take(&mut seen.journal);
        }
        if observe.is_repeat {
            slot.is_repeating.store(false, Relaxed);
            slot.rejected.fetch_sub(u64::from(returned == Return::Rejected), Relaxed);
        }
        returned
    }

    #[inline(never)]
    fn list_all_hits(&mut self, known: Option<&[u8]>, seen: &mut Observation) {
        if self.nothing_known.is_empty() {
            self.nothing_known = vec![0; modules::edge_limit()];
        }
        self.counters.drain(&self.nothing_known, &mut seen.all_hits);
        seen.new_hits.clear();
        if let Some(known) = known {
            let is_new = |hit: &&Hit| known[hit.edge as usize] & hit.class == 0;
            seen.new_hits.extend(seen.all_hits.iter().filter(is_new));
        }
    }
}

impl Executor for InProcess<'_> {
    #[inline(always)]
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        self.check_budget()?;
        Ok(self.execute(input, observe, seen).into())
    }
}
