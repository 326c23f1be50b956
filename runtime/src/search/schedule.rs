//! Weighs the corpus's entries: which to mutate next, and for how long.
//!
//! Each edge is owned by the cheapest entry that takes it. The owners are the favoured set: they
//! cover every edge, and each weighs as much as its edges are rare among recent runs.

use super::aim::Aim;
use super::t_norm::TNorm;
use super::{Task, Tuning};
use crate::base::rng::Rng;
use crate::feedback::Rarity;
use crate::input::corpus::{Corpus, Entry};
use crate::input::technique::Technique;
use crate::sys::counters::Hit;

const NOBODY: u32 = u32::MAX;

/// What a run costs the engine itself, in branches.
pub const OVERHEAD: u64 = 150;

/// The mutants in a turn of an entry of typical cost.
const TYPICAL_TURN: f64 = 192.0;
/// The weight that all entries share by freshness. The owners share a weight of one by rarity.
const OTHERS_WEIGHT: f64 = 0.3;

/// The weight that the entries share by how near they come to a change, and that its edges' owners share.
const AIM_WEIGHT: f64 = 3.0;

/// The entries' weights, and the figures that they come from.
pub struct Schedule {
    pub aim: Aim,
    t_norm: TNorm,
    confidence: f64,
    uses_rarity: bool,
    owners: Vec<u32>,
    /// The edges that have an owner.
    owned: Vec<u32>,
    /// Running totals of the entries' weights, as of the last refresh.
    totals: Vec<f64>,
    picks_until_refresh: usize,
    typical_cost: f64,
}

impl Schedule {
    pub fn new(task: &Task) -> Self {
        let Tuning { t_norm, confidence, techniques, .. } = task.tuning;
        Self {
            aim: Aim::new(task.aim),
            t_norm,
            confidence,
            uses_rarity: techniques.has(Technique::Rarity),
            owners: Vec::new(),
            owned: Vec::new(),
            totals: Vec::new(),
            picks_until_refresh: 0,
            typical_cost: OVERHEAD as f64,
        }
    }

    /// Gives a new entry the edges that it takes more cheaply than their owners.
    pub fn add(&mut self, corpus: &Corpus, index: usize, hits: &[Hit]) {
        let price = |entry: &Entry| {
            (entry.is_failing, (entry.cost + OVERHEAD) * (entry.input.len() as u64 + 8))
        };
        let own_price = price(&corpus.entries[index]);
        let edges = hits.last().map_or(0, |hit| hit.edge as usize + 1);
        self.owners.resize(edges.max(self.owners.len()), NOBODY);
        self.aim.add(hits, &|edge| self.owners[edge as usize] == NOBODY);
        for hit in hits {
            let owner = &mut self.owners[hit.edge as usize];
            if *owner == NOBODY {
                self.owned.push(hit.edge);
            } else if price(&corpus.entries[*owner as usize]) <= own_price {
                continue;
            }
            *owner = index as u32;
        }
    }

    /// The entry that owns an edge.
    pub fn owner(&self, edge: u32) -> Option<usize> {
        self.owners
            .get(edge as usize)
            .filter(|&&owner| owner != NOBODY)
            .map(|&owner| owner as usize)
    }

    /// The weight that the t-norm gives to an input's place in its line of descent.
    pub fn belief(&self, ancestors: u32) -> f64 {
        self.t_norm.weight(self.confidence, ancestors)
    }

    /// The index of an entry, by weight.
    pub fn pick(&mut self, corpus: &Corpus, rarity: &Rarity, rng: &mut Rng) -> usize {
        if self.picks_until_refresh == 0 {
            self.refresh(corpus, rarity);
        }
        self.picks_until_refresh -= 1;
        rng.weighted(&self.totals)
    }

    /// How many mutants to make of an input of this cost in one turn. Turns take about equal time.
    pub fn turn_len(&self, cost: u64) -> usize {
        let cheapness = self.typical_cost / (cost + OVERHEAD) as f64;
        (TYPICAL_TURN * cheapness.min(2.0)) as usize
    }

    /// About what a turn takes, in branches.
    pub fn turn_cost(&self) -> u64 {
        (TYPICAL_TURN * self.typical_cost) as u64
    }

    /// What each entry gets for coming near a change. There is nothing unless some do.
    fn aimed_weights(&self, entries: &[Entry], rarity: &Rarity) -> Vec<f64> {
        if self.aim.nearest == 0 {
            return Vec::new();
        }
        let own =
            |index: usize| self.aim.pull_of_entry(index) / (entries[index].mutants + 512) as f64;
        let total: f64 = (0..entries.len()).map(own).sum();
        let mut weights = Vec::from_iter((0..entries.len()).map(|it| AIM_WEIGHT * own(it) / total));
        let edges = || {
            self.aim
                .pulls()
                .map(|(edge, pull)| (edge, pull / f64::from(rarity.frequency(edge) + 4)))
        };
        let total: f64 = edges().map(|it| it.1).sum();
        for (edge, pull) in edges() {
            weights[self.owners[edge as usize] as usize] += AIM_WEIGHT * pull / total;
        }
        weights
    }

    fn refresh(&mut self, corpus: &Corpus, rarity: &Rarity) {
        let entries = &corpus.entries;
        self.totals.clear();
        self.totals.resize(entries.len(), 0.0);
        let mut total_rarity = 0.0;
        for &edge in &self.owned {
            let rarity = 1.0 / f64::from(rarity.frequency(edge) + 4);
            self.totals[self.owners[edge as usize] as usize] += rarity;
            total_rarity += rarity;
        }
        // Entries that own no edge are there for a hit count, or were outdone.
        let freshness = |entry: &Entry| 1.0 / (entry.mutants + 512) as f64;
        let total_freshness: f64 = entries.iter().map(freshness).sum();
        let (mut total, mut log_cost, aimed) = (0.0, 0, self.aimed_weights(entries, rarity));
        for (index, (weight, entry)) in self.totals.iter_mut().zip(entries).enumerate() {
            let favour =
                if self.uses_rarity && total_rarity > 0.0 { *weight / total_rarity } else { 0.0 };
            total += (aimed.get(index).unwrap_or(&0.0)
                + favour
                + OTHERS_WEIGHT * freshness(entry) / total_freshness)
                * self.t_norm.weight(self.confidence, entry.ancestors);
            *weight = total;
            log_cost += u64::from((entry.cost + OVERHEAD).pow(2).ilog2());
        }
        self.typical_cost = (log_cost as f64 / entries.len() as f64 / 2.0).exp2();

        // This keeps the cost per run constant as the corpus grows.
        self.picks_until_refresh = 1 + (entries.len() + self.owned.len()) / 128;
    }
}
