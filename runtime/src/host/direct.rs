//! The host that asks the real target and the real supervisor.

use super::exchange::{Exchange, Post};
use super::{CustomMutation, Host, Notice, Source};
use crate::common::exit;
use crate::executor::{Executor, Halt, InProcess, Observation, Observe, Outcome};
use crate::process::feed::Feed;
use crate::sys::platform::process;
use crate::sys::shared::Words;
use crate::sys::target::Mutate;
use std::sync::atomic::Ordering::Relaxed;

/// One worker's host. A failure ends the worker.
pub struct Direct<'a> {
    pub(super) executor: InProcess<'a>,
    pub(super) exchange: &'a Exchange,
    job: usize,
    stored: &'a Feed,
    /// How far each outbox has been read. A fork goes on where the last was.
    cursors: &'a Words,
    /// Its own outbox is news to it only up to here: an earlier process posted that much.
    inherited: u64,
}

impl<'a> Direct<'a> {
    pub fn new(
        mut executor: InProcess<'a>,
        exchange: &'a Exchange,
        job: usize,
        stored: &'a Feed,
        cursors: &'a Words,
    ) -> Self {
        executor.clear_counters();
        let inherited = exchange.outboxes()[job].end();
        Self { executor, exchange, job, stored, cursors, inherited }
    }

    /// Takes all that was ever posted for news again.
    pub(super) fn forget_imports(&mut self) {
        self.cursors.iter().for_each(|cursor| cursor.store(0, Relaxed));
        self.inherited = self.exchange.outboxes()[self.job].end();
    }

    fn next_shared(&self) -> Option<Vec<u8>> {
        for (index, outbox) in self.exchange.outboxes().iter().enumerate() {
            let end = if index == self.job { self.inherited } else { outbox.end() };
            let mut cursor = self.cursors[index].load(Relaxed);
            while cursor < end {
                let post = self.exchange.read(index, &mut cursor);
                self.cursors[index].store(cursor, Relaxed);
                if let Some(Post::Kept { input, .. }) = post {
                    return Some(input);
                }
            }
        }
        None
    }
}

impl Executor for Direct<'_> {
    #[inline]
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        self.executor.run(input, observe, seen)
    }
}

impl Host for Direct<'_> {
    fn import(&mut self, source: Source, max_len: usize) -> Result<Option<Vec<u8>>, Halt> {
        Ok(match source {
            Source::Stored => self.stored.next(&self.exchange.doorbell, max_len),
            Source::Shared => self.next_shared().map(|mut input| {
                input.truncate(max_len);
                input
            }),
        })
    }

    fn mutate(
        &mut self,
        &CustomMutation { parents, rounds, seed, max_len }: &CustomMutation,
        mutant: &mut Vec<u8>,
        ours: &mut Mutate,
    ) -> Result<(), Halt> {
        let target = &self.executor.target;
        match parents {
            Some(parents) => target.custom_cross(parents, mutant, max_len, seed, ours),
            None => (0..rounds).for_each(|round| {
                target.custom_mutate(mutant, max_len, seed.wrapping_add(round), ours)
            }),
        }
        Ok(())
    }

    fn tell(&mut self, notice: Notice) {
        let (exchange, job) = (self.exchange, self.job);
        let post = |post| exchange.post(job, &post);
        match notice {
            Notice::Loaded => exchange.set_loaded(job),
            Notice::Figures(figures) => exchange.publish(job, figures),
            Notice::Reached(edges) => edges.iter().for_each(|&edge| exchange.reached.insert(edge)),
            Notice::Unstable(edge) => exchange.unstable.insert(edge),
            Notice::Waiting { tag, input } => post(Post::Waiting { tag, input: input.into() }),
            Notice::Kept { tag, input, hits, may_be_duplicate } => {
                if exchange.claim(hits) || !may_be_duplicate {
                    post(Post::Kept { tag, input: input.into() });
                } else {
                    post(Post::Dropped { tag });
                }
            }
            Notice::Dropped { tag } => post(Post::Dropped { tag }),
            Notice::Spoilt => {
                let slot = self.executor.slot();
                if slot.has_recovered.load(Relaxed) {
                    slot.is_spoilt.store(true, Relaxed);
                    process::exit_now(exit::CRASH);
                }
            }
            Notice::Pump(pump) => post(Post::Pump { pump: pump.clone() }),
            Notice::Sample(sample) => post(Post::Sample { sample }),
            Notice::Warning(message) => post(Post::Warning { message: message.into() }),
        }
    }

    fn limit_runs(&mut self, runs: u64) {
        self.executor.max_runs = runs;
    }
}
