//! Draws a search towards the code that has changed.

use crate::base::rng::Rng;
use crate::sys::counters::Hit;

/// Each step away from the change divides an edge's pull by two to this power.
const FALL: u32 = 2;

/// How near the edges are to the change, and how near the corpus has come. Zero is as far as can be.
#[derive(Default)]
pub struct Aim {
    edges: Vec<u8>,
    /// For each entry of the corpus, that of its nearest edge.
    entries: Vec<u8>,
    /// The edges that entries take, of those that are near at all.
    reached: Vec<u32>,
    pub nearest: u8,
}

impl Aim {
    /// One with this nearness for each edge. With none, it draws nowhere.
    pub fn new(edges: &[u8]) -> Self {
        Self { edges: edges.to_vec(), ..Self::default() }
    }

    fn of_edge(&self, edge: u32) -> u8 {
        self.edges.get(edge as usize).copied().unwrap_or(0)
    }

    /// Notes the next entry's hits. `is_first` tells whether no entry took an edge before.
    pub fn add(&mut self, hits: &[Hit], is_first: &dyn Fn(u32) -> bool) {
        let mut own = 0;
        for hit in hits {
            let nearness = self.of_edge(hit.edge);
            self.reached.extend((nearness > 0 && is_first(hit.edge)).then_some(hit.edge));
            own = own.max(nearness);
        }
        self.entries.push(own);
        self.nearest = self.nearest.max(own);
    }

    fn pull(&self, nearness: u8) -> f64 {
        f64::from(nearness.min(1))
            / f64::from(1_u32 << (FALL * u32::from(self.nearest - nearness)).min(31))
    }

    /// How much an entry is wanted, where 1 is for those that come nearest.
    pub fn pull_of_entry(&self, index: usize) -> f64 {
        self.pull(self.entries[index])
    }

    /// The same for each edge that is reached, and near at all.
    pub fn pulls(&self) -> impl Iterator<Item = (u32, f64)> + '_ {
        self.reached.iter().map(|&edge| (edge, self.pull(self.of_edge(edge))))
    }

    /// One of those edges, by its pull.
    pub fn pick(&self, rng: &mut Rng) -> Option<u32> {
        let totals = self.pulls().scan(0.0, |total, (_, pull)| {
            *total += pull;
            Some(*total)
        });
        self.reached.get(rng.weighted(&Vec::from_iter(totals))).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_entries_and_edges_pull_most() {
        let (mut aim, hits) = (Aim::new(&[0, 1, 2]), [0, 1, 2].map(|edge| Hit { edge, class: 1 }));
        (1..=3).for_each(|count| aim.add(&hits[..count], &|edge| edge as usize + 1 == count));
        assert_eq!([0, 1, 2].map(|entry| aim.pull_of_entry(entry)), [0.0, 0.25, 1.0]);
        assert_eq!(Vec::from_iter(aim.pulls()), [(1, 0.25), (2, 1.0)]);
    }
}
