//! The figures that a worker publishes and the supervisor reports.

use crate::failure::Identity;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A number in shared memory, written by the worker alone.
#[repr(transparent)]
pub struct Gauge(AtomicU64);

impl Gauge {
    pub fn set(&self, value: usize) {
        self.0.store(value as u64, Relaxed);
    }

    pub fn add_one(&self) {
        self.0.store(self.get() + 1, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

/// The state of the search.
#[repr(C)]
pub struct Gauges {
    /// Not zero once the stored corpus has been run.
    pub is_loaded: Gauge,
    /// Runs of inputs that another process has run already. They do not count.
    pub repeats: Gauge,
    /// Not zero during such a run.
    pub is_repeating: Gauge,
    /// The most memory that the last leg of a relay was seen to hold.
    pub leg_bytes: Gauge,
    pub features: Gauge,
    pub paths: Gauge,
    pub corpus: Gauge,
    pub corpus_bytes: Gauge,
    /// Inputs kept since the stored corpus was loaded.
    pub finds: Gauge,
    /// Runs that had a new edge.
    pub edge_finds: Gauge,
    /// A rough estimate, or zero if there is none.
    pub runs_to_next_edge: Gauge,
    /// Of the timelines that were pinned, those in which no step was ever enabled, and the others.
    pub idle_timelines: Gauge,
    pub busy_timelines: Gauge,
}

/// The search at one moment.
#[derive(Clone, Default)]
pub struct Status {
    pub elapsed: Duration,
    pub runs: u64,
    pub rejected: u64,
    pub edges: u64,
    pub unstable_edges: u64,
    pub total_edges: u64,
    pub features: u64,
    pub paths: u64,
    pub corpus: u64,
    pub corpus_bytes: u64,
    pub finds: u64,
    pub since_find: Duration,
    /// For how long the current input has run.
    pub stalled: Duration,
    pub edge_finds: u64,
    pub runs_to_next_edge: u64,
    pub idle_timelines: u64,
    pub busy_timelines: u64,
    pub peak_bytes: u64,
    /// The longest that any input was seen to run.
    pub slowest: Duration,
    /// The value of `-fork`.
    pub forks: usize,
    /// The failures that the search went on after, and how often each was met.
    pub failures: Vec<(Identity, u64)>,
}

impl Status {
    pub fn seconds_to_next_edge(&self) -> Option<f64> {
        (self.runs_to_next_edge > 0)
            .then(|| self.runs_to_next_edge as f64 / self.runs_per_second().max(1) as f64)
    }

    pub fn runs_per_second(&self) -> u64 {
        (self.runs as f64 / self.elapsed.as_secs_f64().max(1e-3)) as u64
    }
}
