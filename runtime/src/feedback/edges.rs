//! Edges that no input has taken before.

use super::forecast::Forecast;
use super::{Feedback, Run, Setup, Worth};
use crate::host::{Figure, Figures};

/// The edges taken so far. Inputs that were not accepted have a set of their own.
pub struct Edges {
    /// By the other inputs, and by accepted ones.
    is_taken: [Vec<bool>; 2],
    reached: usize,
    /// For each accepted run with new edges, the last of those and the run's number.
    pub finds: Vec<(u32, u64)>,
    forecast: Forecast,
}

impl Edges {
    /// How many edges accepted inputs have taken.
    pub fn reached(&self) -> usize {
        self.reached
    }

    /// Whether an accepted input has taken an edge.
    pub fn is_reached(&self, edge: u32) -> bool {
        self.is_taken[1][edge as usize]
    }

    /// Leaves the runs so far out of the estimate of the time to the next edge.
    pub fn forget_loading(&mut self, runs: u64) {
        self.forecast.forget_loading(runs);
    }

    /// Leaves in `edges` those that are new.
    #[cold]
    fn take_in(&mut self, edges: &mut Vec<u32>, is_accepted: bool, run: u64) {
        let is_taken = &mut self.is_taken[usize::from(is_accepted)];
        edges.retain(|&edge| !std::mem::replace(&mut is_taken[edge as usize], true));
        if is_accepted && !edges.is_empty() {
            self.reached += edges.len();
            self.finds.push((edges[edges.len() - 1], run));
            self.forecast.record(run);
        }
    }
}

impl Feedback for Edges {
    type News = Vec<u32>;

    fn new(setup: &Setup) -> Self {
        let is_taken = [vec![false; setup.edges], vec![false; setup.edges]];
        Self { is_taken, reached: 0, finds: Vec::new(), forecast: Forecast::default() }
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, edges: &mut Vec<u32>) {
        edges.clear();
        if !run.seen.new_hits.is_empty() {
            edges.extend(run.seen.new_hits.iter().map(|hit| hit.edge));
            self.take_in(edges, run.outcome.is_accepted(), run.number);
        }
    }

    #[inline(always)]
    fn worth(edges: &Vec<u32>) -> Worth {
        if edges.is_empty() {
            Worth::Nothing
        } else {
            Worth::Major
        }
    }

    fn publish(&self, runs: u64, figures: &mut Figures) {
        figures.set(Figure::EdgeFinds, self.finds.len());
        figures.set(Figure::RunsToNextEdge, self.forecast.runs_to_next_edge(runs));
    }
}
