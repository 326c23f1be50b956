//! A rough estimate of the runs until the next new edge.
//!
//! Finds thin out about as 1/t, so each doubling of the runs brings about as many as the last. If
//! d came in the latest doubling, the next is about N ln 2 / d runs away, after N runs.

use std::collections::VecDeque;

/// When the recent runs with new edges happened.
#[derive(Default)]
pub struct Forecast {
    /// The runs spent on the stored corpus, which say nothing about the search.
    start: u64,
    finds: VecDeque<u64>,
}

impl Forecast {
    pub fn forget_loading(&mut self, runs: u64) {
        *self = Self { start: runs, finds: VecDeque::new() };
    }

    /// Notes that this run had a new edge.
    pub fn record(&mut self, run: u64) {
        self.finds.drain(..self.first_recent(run));
        self.finds.push_back(run);
    }

    pub fn runs_to_next_edge(&self, runs: u64) -> usize {
        let recent = self.finds.len() - self.first_recent(runs);
        ((runs - self.start) as f64 * std::f64::consts::LN_2 / (recent as f64 + 0.5)) as usize
    }

    fn first_recent(&self, runs: u64) -> usize {
        self.finds.partition_point(|&run| run < self.start.midpoint(runs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_foresees_the_next_of_finds_that_thin_out() {
        let mut forecast = Forecast::default();
        let run_of = |find: i32| (1000.0 * 1.02_f64.powi(find)) as u64;
        (0..=300).for_each(|find| forecast.record(run_of(find)));
        let ratio =
            forecast.runs_to_next_edge(run_of(300)) as f64 / (run_of(301) - run_of(300)) as f64;
        assert!((0.9..1.1).contains(&ratio), "{ratio}");
    }

    #[test]
    fn after_a_long_drought_it_expects_a_longer_one() {
        let mut forecast = Forecast::default();
        (1..100).for_each(|run| forecast.record(run));
        assert!(forecast.runs_to_next_edge(1_000_000) > 1_000_000);
    }
}
