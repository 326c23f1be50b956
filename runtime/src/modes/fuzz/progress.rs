//! Turns the workers' gauges into status events, and knows when the search's time is up.

use super::lane::Lane;
use super::tally::Tally;
use crate::engine::pool::Pool;
use crate::events::{self, Event};
use crate::options::Options;
use crate::stats::Status;
use crate::sys::counters;
use std::time::{Duration, Instant};

/// The search's clock and its latest status.
pub struct Progress {
    started: Instant,
    total_time: Option<Duration>,
    plateau: Option<Duration>,
    pub status: Status,
    is_loaded: bool,
    is_time_up: bool,
    last_find: Duration,
    last_edge: Duration,
    next_report: Duration,
}

impl Progress {
    pub fn new(options: &Options) -> Self {
        Self {
            started: Instant::now(),
            total_time: options.total_time,
            plateau: options.plateau,
            status: Status { forks: options.parallel.forks, ..Status::default() },
            is_loaded: false,
            is_time_up: false,
            last_find: Duration::ZERO,
            last_edge: Duration::ZERO,
            next_report: Duration::ZERO,
        }
    }

    pub fn is_time_up(&self) -> bool {
        self.is_time_up
    }

    /// Updates the status, checks the time limits, and reports if that is due.
    pub fn tick(&mut self, lanes: &[Lane], pool: &Pool, tally: &Tally) {
        self.update(lanes, pool);
        let elapsed = self.status.elapsed;
        let is_on_plateau = self.plateau.is_some_and(|limit| elapsed - self.last_edge >= limit);
        self.is_time_up |= is_on_plateau || self.total_time.is_some_and(|limit| elapsed >= limit);
        if elapsed >= self.next_report {
            self.status.failures = tally.counts();
            Event::Progress(&self.status).send();
            self.delay_report();
        }
    }

    fn delay_report(&mut self) {
        let elapsed = self.status.elapsed;
        let in_a_log = (elapsed / 4).clamp(Duration::from_secs(1), Duration::from_secs(60));
        self.next_report =
            elapsed + if events::is_connected() { Duration::from_millis(100) } else { in_a_log };
    }

    /// Reads the gauges.
    pub fn update(&mut self, lanes: &[Lane], pool: &Pool) {
        let (old, elapsed) = (&self.status, self.started.elapsed());
        // A worker that starts anew, or follows its leg, has its gauges run back for a while.
        let mut status = Status {
            elapsed,
            edges: pool.reached.count(),
            unstable_edges: pool.unstable.count(),
            total_edges: counters::edge_count() as u64,
            features: old.features,
            paths: old.paths,
            corpus: old.corpus,
            corpus_bytes: old.corpus_bytes,
            edge_finds: old.edge_finds,
            slowest: old.slowest.max(old.stalled),
            forks: old.forks,
            ..Status::default()
        };
        lanes.iter().for_each(|lane| lane.add_to(&mut status));
        status.finds = status.finds.max(old.finds);
        if status.finds != old.finds {
            self.last_find = elapsed;
        }
        if status.edges != old.edges || !self.is_loaded {
            self.last_edge = elapsed;
        }
        self.status = Status { since_find: elapsed - self.last_find, ..status };
        if !self.is_loaded && lanes[0].is_loaded() {
            self.is_loaded = true;
            Event::Loaded(&self.status).send();
            self.delay_report();
        }
    }
}
