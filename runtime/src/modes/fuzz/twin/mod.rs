//! A search's side of its twin: the same target under AddressSanitizer, which repeats some of its runs.
//!
//! The subcommand builds and starts that once an input reaches `unsafe` code, and both get an end of one
//! channel. No worker hears of its answers.

mod backlog;
mod budget;

use super::campaign::Campaign;
use super::plan::Plan;
use super::tally::Case;
use crate::base::Result;
use crate::common::events::{Event, Sanitized};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::common::wire;
use crate::modes::confirm;
use crate::modes::context::Context;
use crate::modes::twin::{Batch, Reply};
use crate::process::channel::Channel;
use crate::process::TICK;
use crate::sys::platform::process;
use backlog::Backlog;
use budget::Budget;
use std::time::Instant;

/// The share of the workers' time that may go to sifting.
const SIFTING: f64 = 0.03;
/// About what a look at a run takes, in seconds: for each word of counters, and besides.
const LOOK: [f64; 2] = [0.7e-9, 12e-9];

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// No input has reached `unsafe` code.
    Unwanted,
    Awaited,
    Ready,
    /// Its target cannot start beside the search's own.
    PutOff,
    /// There is none.
    Gone,
}

/// The channel to the twin, and what is to be sent on it.
pub struct Twin<'a> {
    context: &'a Context,
    plan: &'a Plan,
    channel: Option<Channel>,
    state: State,
    backlog: Backlog<'a>,
    budget: Budget,
    last_earned: Instant,
    has_found: bool,
}

impl<'a> Twin<'a> {
    pub fn new(context: &'a Context, plan: &'a Plan) -> Self {
        let (channel, is_first) =
            (context.options.twin.and_then(Channel::adopt), !context.options.resumes_twin);
        Self {
            context,
            plan,
            state: if channel.is_some() { State::Unwanted } else { State::Gone },
            channel,
            backlog: Backlog::new(plan, is_first),
            budget: Budget::new(is_first),
            last_earned: Instant::now(),
            has_found: false,
        }
    }

    /// Has the twin run a batch, and returns false if none is due.
    pub fn take_turn(&mut self, campaign: &mut Campaign) -> Result<bool> {
        self.update(campaign);
        let is_due = self.state == State::Ready && self.budget.is_due();
        Ok(is_due && campaign.is_searching() && self.check_batch(campaign, true)?)
    }

    /// After the search: has the twin run what is owed, and what there is still time for. Returns false once
    /// nothing is left, or an error has ended the search.
    pub fn catch_up(&mut self, campaign: &mut Campaign) -> Result<bool> {
        if campaign.has_failure() || !self.wait(campaign, false) {
            return Ok(false);
        }
        self.budget.settle(campaign.status().elapsed);
        // With an error, the result is no pass anyway. And many inputs may have it, each at the cost of a death.
        let is_due = self.budget.is_due();
        Ok((is_due || !self.has_found) && self.check_batch(campaign, is_due)?)
    }

    /// The memory error behind a signal, or behind a failure that did not come back alone, if there is one.
    /// An earlier input may have done the damage.
    pub fn blame(
        &mut self,
        Case { failure, past }: &Case,
        campaign: &mut Campaign,
    ) -> Option<Failure> {
        let is_stray = failure.confirmation != Confirmation::Reproduced && !failure.was_stopped();
        if failure.is_from_twin || !is_stray && failure.kind() != Kind::Signal {
            return None;
        }
        if failure.kind() == Kind::Signal {
            self.want();
        }
        self.wait(campaign, true).then_some(())?;
        let mut suspects = vec![failure.input.bytes.clone()];
        suspects.extend(
            past.iter().filter(|_| is_stray).flat_map(|it| it.recent.iter().rev().cloned()),
        );
        let looks_further = is_stray && !campaign.is_at_work();
        if looks_further {
            self.budget.settle(campaign.status().elapsed);
        }
        while !suspects.is_empty() {
            let found = self.ask(&mut suspects, campaign)?.filter(Failure::is_memory_error);
            if found.is_some() {
                return found;
            }
            if suspects.is_empty() && looks_further {
                suspects = self.backlog.take(self.budget.batch_len, self.budget.is_due());
            }
        }
        None
    }

    fn want(&mut self) {
        if self.state == State::Unwanted {
            self.state = State::Awaited;
            self.context.send(Event::WantsTwin);
        }
    }

    /// Rejected inputs have no part in the search's edges, but pass through the sieve.
    fn is_reached(&self) -> bool {
        let Plan { sieve, exchange, .. } = self.plan;
        sieve.has_unsafe_set_up()
            || sieve.lines.iter().any(|it| !it.novel.is_empty() || !it.samples.is_empty())
            || sieve.watch.edges.iter().any(|&edge| exchange.reached.has(edge))
    }

    fn update(&mut self, campaign: &Campaign) {
        if self.state == State::Unwanted && self.is_reached() {
            self.want();
        }
        let (sieve, time) =
            (&self.plan.sieve, std::mem::replace(&mut self.last_earned, Instant::now()).elapsed());
        match (self.state, &self.channel) {
            (State::Awaited, Some(channel)) => match channel.is_greeted() {
                Ok(true) => self.state = State::Ready,
                Ok(false) => {}
                Err(_) => self.state = State::Gone,
            },
            (State::Ready, _) if campaign.is_at_work() => {
                self.budget.earn(time, sieve.lines.len(), self.backlog.has_news)
            }
            _ => {}
        }
        let look = LOOK[0] * sieve.watch.size() as f64 + LOOK[1];
        let runs_a_second = campaign.status().runs_per_second() as f64 / sieve.lines.len() as f64;
        sieve.set_gap(if self.state == State::Gone {
            u64::MAX
        } else {
            (look * runs_a_second / SIFTING) as u64
        });
    }

    /// Waits for a twin that is wanted, and tells whether it can be asked.
    fn wait(&mut self, campaign: &mut Campaign, for_failure: bool) -> bool {
        self.update(campaign);
        if self.state == State::Awaited && !process::interrupted() {
            self.context.send(Event::AwaitsTwin { for_failure });
        }
        while self.state == State::Awaited && !process::interrupted() {
            process::sleep(TICK / 4);
            campaign.tend();
            self.update(campaign);
        }
        if self.state == State::PutOff && !campaign.is_at_work() {
            self.state = State::Ready;
        }
        self.state == State::Ready && !process::interrupted()
    }

    /// Returns false if there was nothing to check, or no way to.
    fn check_batch(&mut self, campaign: &mut Campaign, is_generous: bool) -> Result<bool> {
        let mut inputs = self.backlog.take(self.budget.batch_len, is_generous);
        let answer = (!inputs.is_empty()).then(|| self.ask(&mut inputs, campaign)).flatten();
        self.backlog.put_back(inputs);
        let Some(failure) = answer else { return Ok(false) };
        if let Some(failure) = failure {
            self.take_in(failure, campaign)?;
        }
        Ok(true)
    }

    /// Has it run these up to the first that fails, and leaves the others. Gives nothing if it cannot.
    fn ask(
        &mut self,
        inputs: &mut Vec<Vec<u8>>,
        campaign: &mut Campaign,
    ) -> Option<Option<Failure>> {
        let batch = Batch { inputs: std::mem::take(inputs), is_alone: !campaign.is_at_work() };
        let (channel, mut started) = (self.channel.as_ref()?, Instant::now());
        let reply = campaign.aside(&mut |campaign| {
            started = Instant::now();
            channel.send(&wire::encode(&batch)).then_some(())?;
            let mut tend = || {
                campaign.tend();
                false
            };
            wire::decode(&channel.receive(&mut tend)?)
        });
        *inputs = batch.inputs;
        let Some(Reply { begun: begun @ 1.., failure }) = reply else {
            self.state = if reply.is_some() { State::PutOff } else { State::Gone };
            return None;
        };
        inputs.drain(..begun as usize);
        let is_cut = |it: &Failure| {
            matches!(it.kind(), Kind::Timeout | Kind::OutOfMemory | Kind::StackOverflow)
        };
        campaign.count_sanitized(Sanitized {
            inputs: begun,
            cut: failure.as_ref().is_some_and(is_cut).into(),
        });
        self.budget.spend(started.elapsed(), begun as usize);
        Some(failure)
    }

    /// Only what the plain binary cannot see is the twin's to report. It is slower, and takes more memory and stack.
    fn take_in(&mut self, failure: Failure, campaign: &mut Campaign) -> Result<()> {
        let is_report = matches!(failure.kind(), Kind::Sanitizer | Kind::Leak);
        let is_known = campaign.tally.knows(&failure);
        if !failure.is_memory_error() && !is_known && (is_report || failure.kind() == Kind::Panic) {
            let (context, input) = (self.context, &failure.input.bytes);
            let plain = campaign
                .aside(&mut |it| confirm::as_in_a_search(context, input, &mut || it.tend()))?;
            if let Some(plain) = plain {
                // It may be a stored input, which the search has met already.
                if !campaign.tally.knows(&plain) && !campaign.is_refusal(&plain) {
                    campaign.admit(plain);
                }
                return Ok(());
            }
        }
        if is_report {
            if !is_known {
                self.budget.reward();
            }
            self.has_found = true;
            campaign.admit(failure);
        }
        Ok(())
    }
}
