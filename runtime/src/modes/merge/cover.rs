//! Chooses inputs that between them have every feature: an edge, with a class of hit count.

use crate::sys::counters::Hit;

/// Takes each input that has a new feature, and then drops those that later ones made needless.
///
/// Inputs come smallest first, so small ones are preferred, and only those taken cost memory.
pub struct Cover {
    /// For each edge, the classes that some input has.
    known: Vec<u8>,
    /// The same for the inputs that stay whatever happens.
    fixed: Vec<u8>,
    taken: Vec<(usize, Vec<Hit>)>,
    /// The first empty input, unless it is fixed, and its hits.
    empty: Option<(Option<usize>, Vec<Hit>)>,
}

impl Cover {
    pub fn new(edges: usize) -> Self {
        Self { known: vec![0; edges], fixed: vec![0; edges], taken: Vec::new(), empty: None }
    }

    /// Notes an input's hits, and returns whether any is new.
    fn see(&mut self, hits: &[Hit]) -> bool {
        let mut news = 0;
        for hit in hits {
            let known = &mut self.known[hit.edge as usize];
            news |= hit.class & !*known;
            *known |= hit.class;
        }
        news != 0
    }

    /// Adds an input that stays in any case. These come before all others.
    pub fn fix(&mut self, hits: &[Hit]) {
        self.see(hits);
        hits.iter().for_each(|hit| self.fixed[hit.edge as usize] |= hit.class);
    }

    /// Adds an input that may be left out.
    pub fn offer(&mut self, input: usize, hits: Vec<Hit>) {
        if self.see(&hits) {
            self.taken.push((input, hits));
        }
    }

    /// Adds an empty input, which never stands in for another: libFuzzer passes over empty files,
    /// and a corpus may serve both engines.
    pub fn offer_empty(&mut self, input: Option<usize>, hits: Vec<Hit>) {
        self.empty.get_or_insert((input, hits));
    }

    /// The offered inputs that are needed. Each has a feature that no other has.
    pub fn needed(&mut self) -> Vec<usize> {
        let place = |hit: &Hit| hit.edge as usize * 8 + hit.class.trailing_zeros() as usize;
        let mut holders = vec![0_u32; self.known.len() * 8];
        self.taken.iter().flat_map(|(_, hits)| hits).for_each(|hit| holders[place(hit)] += 1);
        let mut needed = Vec::new();
        for (input, hits) in self.taken.iter().rev() {
            let is_only_here = |hit: &Hit| {
                holders[place(hit)] == 1 && self.fixed[hit.edge as usize] & hit.class == 0
            };
            if hits.iter().any(is_only_here) {
                needed.push(*input);
            } else {
                hits.iter().for_each(|hit| holders[place(hit)] -= 1);
            }
        }
        match self.empty.take() {
            Some((None, hits)) => self.fix(&hits),
            Some((input, hits)) if self.see(&hits) => needed.extend(input),
            _ => {}
        }
        needed
    }

    /// The edges of all inputs.
    pub fn edges(&self) -> usize {
        self.known.iter().filter(|&&classes| classes != 0).count()
    }

    /// The edges and the features that no fixed input has.
    pub fn gain(&self) -> (usize, usize) {
        let (mut edges, mut features) = (0, 0);
        for (&known, &fixed) in self.known.iter().zip(&self.fixed) {
            edges += usize::from(known != 0 && fixed == 0);
            features += (known & !fixed).count_ones() as usize;
        }
        (edges, features)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    const EDGES: usize = 12;

    fn cover(fixed: &[Vec<Hit>], offered: &[Vec<Hit>]) -> Cover {
        let mut cover = Cover::new(EDGES);
        fixed.iter().for_each(|hits| cover.fix(hits));
        offered.iter().enumerate().for_each(|(input, hits)| cover.offer(input, hits.clone()));
        cover
    }

    #[test]
    fn the_needed_inputs_have_every_feature_and_none_can_be_spared() {
        let mut rng = Rng::new(1);
        for _ in 0..300 {
            let mut inputs = vec![Vec::new(); 2 + rng.below(40)];
            for (hits, edge) in (0..inputs.len() * EDGES).map(|at| (at / EDGES, at % EDGES)) {
                if rng.one_in(3) {
                    inputs[hits].push(Hit { edge: edge as u32, class: 1 << rng.below(3) });
                }
            }
            let (fixed, offered) = inputs.split_at(rng.below(3));
            let mut all = cover(fixed, offered);
            let needed: Vec<_> = all.needed().iter().map(|&at| offered[at].clone()).collect();
            assert_eq!(cover(fixed, &needed).known, all.known);
            for spared in 0..needed.len() {
                let mut others = needed.clone();
                others.remove(spared);
                assert_ne!(cover(fixed, &others).known, all.known);
            }
        }
    }

    #[test]
    fn an_empty_input_is_needed_only_for_what_no_other_has() {
        let hit = |edge| Hit { edge, class: 1 };
        for (of_empty, needed) in [(vec![hit(0)], &[0][..]), (vec![hit(0), hit(1)], &[0, 9])] {
            let mut cover = cover(&[], &[vec![hit(0)]]);
            cover.offer_empty(Some(9), of_empty);
            assert_eq!(cover.needed(), needed);
        }
    }
}
