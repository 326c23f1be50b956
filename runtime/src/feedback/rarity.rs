//! How often mutants take each edge.

use super::{Feedback, Purpose, Run, Setup};
use crate::sys::counters::Hit;

/// Counts over a sample of the mutants. They are never news, but weigh in other choices.
pub struct Rarity {
    /// For each edge, how many sampled runs took it.
    frequencies: Vec<u32>,
    samples: u32,
}

impl Rarity {
    /// How many of the sampled runs took an edge.
    pub fn frequency(&self, edge: u32) -> u32 {
        self.frequencies[edge as usize]
    }

    /// Whether few of the sampled runs took an edge.
    pub fn is_rare(&self, edge: u32) -> bool {
        self.frequency(edge) < self.samples / 6
    }

    /// How unlikely a run with these hits is, in bits, were edges independent.
    pub fn surprise(&self, hits: &[Hit]) -> f32 {
        let bits = |count: u32| ((count + 1) as f32).to_bits() as f32 / (1 << 23) as f32;
        hits.iter().map(|hit| bits(self.samples) - bits(self.frequency(hit.edge))).sum()
    }

    fn sample(&mut self, hits: &[Hit]) {
        self.samples += 1;
        for hit in hits {
            self.frequencies[hit.edge as usize] += 1;
        }
        if self.samples == 1 << 30 {
            self.samples /= 2;
            self.frequencies.iter_mut().for_each(|frequency| *frequency /= 2);
        }
    }
}

impl Feedback for Rarity {
    type News = ();

    fn new(setup: &Setup) -> Self {
        Self { frequencies: vec![0; setup.edges], samples: 0 }
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, (): &mut ()) {
        if run.purpose == Purpose::Sample {
            self.sample(&run.seen.all_hits);
        }
    }
}
