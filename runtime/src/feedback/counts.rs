//! Edges that are taken a new number of times.

use super::{Feedback, Run, Setup, Worth};
use crate::executor::{Known, Observation, Observe, Outcome};
use crate::host::{Figure, Figures};
use crate::input::technique::Technique;
use crate::sys::counters::Hit;

/// For each edge, the classes of hit count seen so far.
pub struct Counts {
    of_accepted: Vec<u8>,
    /// Rejected inputs guide the search until the target accepts one.
    of_rejected: Vec<u8>,
    /// A run that panics may be the only way to the code behind that panic. Only its edges count, and only
    /// those of no accepted input.
    of_recovered: Option<Vec<u8>>,
    is_unstable: Vec<bool>,
    /// How many hits of accepted inputs were news.
    features: usize,
}

impl Counts {
    /// From now on, no count of this edge is news.
    pub fn discount(&mut self, edge: u32) {
        (self.of_accepted[edge as usize], self.is_unstable[edge as usize]) = (u8::MAX, true);
    }

    /// Whether an edge has been discounted.
    pub fn is_unstable(&self, edge: u32) -> bool {
        self.is_unstable[edge as usize]
    }

    #[cold]
    fn take_in(&mut self, hits: &[Hit], outcome: &Outcome) {
        if let Some(known) =
            self.of_recovered.as_mut().filter(|_| !matches!(outcome, Outcome::Rejected))
        {
            hits.iter().for_each(|hit| known[hit.edge as usize] = u8::MAX);
        }
        if outcome.is_failure() {
            return;
        }
        let is_accepted = outcome.is_accepted();
        let known = if is_accepted { &mut self.of_accepted } else { &mut self.of_rejected };
        hits.iter().for_each(|hit| known[hit.edge as usize] |= hit.class);
        self.features += if is_accepted { hits.len() } else { 0 };
    }
}

impl Feedback for Counts {
    type News = Vec<Hit>;

    fn new(setup: &Setup) -> Self {
        Self {
            of_accepted: vec![0; setup.edges],
            of_rejected: vec![0; setup.edges],
            of_recovered: setup.techniques.has(Technique::Failing).then(|| vec![0; setup.edges]),
            is_unstable: vec![false; setup.edges],
            features: 0,
        }
    }

    /// Hits that are no news here are none to the feedback of edges either.
    #[inline(always)]
    fn watch<'a>(&'a self, observe: &mut Observe<'a>) {
        let if_rejected = (self.features == 0).then_some(&self.of_rejected[..]);
        observe.known = Known {
            if_accepted: Some(&self.of_accepted),
            if_rejected,
            if_recovered: self.of_recovered.as_deref(),
        };
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, hits: &mut Vec<Hit>) {
        hits.clear();
        if !run.seen.new_hits.is_empty() {
            hits.clone_from(&run.seen.new_hits);
            self.take_in(hits, run.outcome);
        }
    }

    #[inline(always)]
    fn worth(hits: &Vec<Hit>) -> Worth {
        if hits.is_empty() {
            Worth::Nothing
        } else {
            Worth::Minor
        }
    }

    fn demand<'a>(hits: &'a Vec<Hit>, observe: &mut Observe<'a>) {
        observe.wanted = hits;
    }

    fn is_shown(_: &Vec<Hit>, seen: &Observation) -> bool {
        seen.has_wanted
    }

    fn publish(&self, _: u64, figures: &mut Figures) {
        figures.set(Figure::Features, self.features);
    }
}
