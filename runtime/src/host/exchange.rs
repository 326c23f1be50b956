//! What the jobs of one search share with each other and with their supervisor.

use super::figures::Figures;
use crate::common::events::Sample;
use crate::common::wire::{self, wire};
use crate::input::pump::Pump;
use crate::process::queue::Queue;
use crate::sys::counters::Hit;
use crate::sys::modules;
use crate::sys::platform::Doorbell;
use crate::sys::shared::{Flags, Words};
use std::io;
use std::sync::atomic::Ordering::Relaxed;

/// A message in an outbox. Those about finds are as in [`super::Notice`].
pub enum Post {
    Waiting { tag: u64, input: Vec<u8> },
    Kept { tag: u64, input: Vec<u8> },
    Dropped { tag: u64 },
    Pump { pump: Pump },
    Sample { sample: Sample },
    Warning { message: String },
}
wire!(enum Post { Waiting { tag, input }, Kept { tag, input }, Dropped { tag }, Pump { pump }, Sample { sample }, Warning { message } });

/// A set of edges.
pub struct EdgeSet(Words);

impl EdgeSet {
    fn new() -> io::Result<Self> {
        Words::new(modules::edge_limit().div_ceil(64)).map(Self)
    }

    pub(super) fn insert(&self, edge: u32) {
        self.0[edge as usize / 64].fetch_or(1 << (edge % 64), Relaxed);
    }

    pub fn has(&self, edge: u32) -> bool {
        self.0[edge as usize / 64].load(Relaxed) >> (edge % 64) & 1 == 1
    }

    /// How many are edges of code.
    pub fn count(&self) -> u64 {
        self.count_in(0..modules::signals().start)
            + self
                .count_in(modules::signals().end..modules::edge_count() + modules::signals().len())
    }

    /// How many stand for the target's states.
    pub fn states(&self) -> u64 {
        self.count_in(modules::signals())
    }

    fn count_in(&self, edges: std::ops::Range<usize>) -> u64 {
        let below = |end: usize, word: usize| {
            ((1_u128 << end.saturating_sub(64 * word).min(64)) - 1) as u64
        };
        let bits = |word: usize| {
            self.0[word].load(Relaxed) & below(edges.end, word) & !below(edges.start, word)
        };
        (edges.start / 64..edges.end.div_ceil(64))
            .map(|word| u64::from(bits(word).count_ones()))
            .sum()
    }
}

/// It is made by the supervisor, and outlives every worker.
pub struct Exchange {
    /// One for each job, and the last for the supervisor.
    outboxes: Vec<Queue>,
    figures: Words,
    is_loaded: Flags,
    /// A byte for each edge: the classes of hit count that some saved find was new for.
    claimed: Words,
    pub reached: EdgeSet,
    /// Edges that differed between runs of one input.
    pub unstable: EdgeSet,
    /// Wakes the supervisor.
    pub doorbell: Doorbell,
}

impl Exchange {
    pub fn new(jobs: usize) -> io::Result<Self> {
        let mut outboxes = Vec::new();
        for _ in 0..=jobs {
            outboxes.push(Queue::new()?);
        }
        Ok(Self {
            outboxes,
            figures: Words::new(jobs * Figures::COUNT)?,
            is_loaded: Flags::new(jobs)?,
            claimed: Words::new(modules::edge_limit().div_ceil(8))?,
            reached: EdgeSet::new()?,
            unstable: EdgeSet::new()?,
            doorbell: Doorbell::new()?,
        })
    }

    /// Offers the jobs an input that is stored already. For the supervisor alone.
    pub fn offer(&self, input: Vec<u8>) {
        self.post(self.outboxes.len() - 1, &Post::Kept { tag: 0, input });
    }

    /// A job's post at `cursor`, which moves on to the next.
    pub fn read(&self, outbox: usize, cursor: &mut u64) -> Option<Post> {
        wire::decode(&self.outboxes[outbox].read(cursor)?)
    }

    /// Whether some post could not be made.
    pub fn has_lost_posts(&self) -> bool {
        self.outboxes.iter().any(Queue::has_lost_some)
    }

    /// What a job's present or last worker has published.
    pub fn figures(&self, job: usize) -> Figures {
        Figures(std::array::from_fn(|at| self.figures[job * Figures::COUNT + at].load(Relaxed)))
    }

    /// Whether a worker of this job has run the stored inputs.
    pub fn is_loaded(&self, job: usize) -> bool {
        self.is_loaded.has(job)
    }

    pub fn publish(&self, job: usize, figures: &Figures) {
        let words = self.figures[job * Figures::COUNT..].iter();
        words.zip(figures.0).for_each(|(word, value)| word.store(value, Relaxed));
    }

    pub(super) fn set_loaded(&self, job: usize) {
        self.is_loaded.set(job, true);
    }

    pub(super) fn outboxes(&self) -> &[Queue] {
        &self.outboxes
    }

    pub(super) fn post(&self, outbox: usize, post: &Post) {
        self.outboxes[outbox].push(&wire::encode(post));
    }

    /// Notes that a find with these hits is being saved. False if other jobs were first with all.
    pub(super) fn claim(&self, hits: &[Hit]) -> bool {
        let mut is_first = false;
        for hit in hits.iter().filter(|hit| hit.class.is_power_of_two()) {
            let bit = u64::from(hit.class) << (hit.edge % 8 * 8);
            is_first |= self.claimed[hit.edge as usize / 8].fetch_or(bit, Relaxed) & bit == 0;
        }
        is_first
    }
}
