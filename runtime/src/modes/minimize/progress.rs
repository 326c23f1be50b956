//! The minimizer's clock and status.

use crate::events::{self, Event};
use crate::sys::process;
use std::time::{Duration, Instant};

/// How far the work has come, and how long it may go on.
pub struct Progress {
    /// Runs of the target so far.
    pub runs: u64,
    /// The length of the best input so far.
    pub length: usize,
    started: Instant,
    allowed: Duration,
    next_poll: Duration,
    next_report: Duration,
}

impl Progress {
    /// Starts the clock.
    pub fn new(length: usize, allowed: Option<Duration>) -> Self {
        Self {
            runs: 0,
            length,
            started: Instant::now(),
            allowed: allowed.unwrap_or(Duration::MAX),
            next_poll: Duration::ZERO,
            next_report: Duration::from_millis(100),
        }
    }

    /// Looks for an interrupt and reports the status, each only now and then.
    pub fn tick(&mut self) {
        let elapsed = self.started.elapsed();
        if elapsed >= self.next_poll {
            process::sleep(Duration::ZERO);
            self.next_poll = elapsed + Duration::from_millis(10);
        }
        if elapsed >= self.next_report {
            Event::Minimizing { elapsed, runs: self.runs, length: self.length }.send();
            let gap = if events::is_connected() { 100 } else { 2000 };
            self.next_report = elapsed + Duration::from_millis(gap);
        }
    }

    /// How much of the allowed time is left.
    pub fn time_left(&self) -> Duration {
        self.allowed.saturating_sub(self.started.elapsed())
    }

    /// Whether none is.
    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_zero()
    }
}
