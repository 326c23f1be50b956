//! The minimizer's clock and status.

use crate::common::events::Event;
use crate::modes::context::Context;
use crate::sys::platform::process;
use std::time::{Duration, Instant};

/// The time between two lines of status, unless an option sets it.
const IN_A_LOG: Duration = Duration::from_secs(2);

/// How far the work has come, and how long it may go on.
pub struct Progress<'a> {
    context: &'a Context,
    /// Runs of the target so far.
    pub runs: u64,
    /// The length of the best input so far.
    pub length: usize,
    started: Instant,
    allowed: Duration,
    next_poll: Duration,
    next_report: Duration,
}

impl<'a> Progress<'a> {
    /// Starts the clock.
    pub fn new(context: &'a Context, length: usize) -> Self {
        let allowed = context.options.shrink_time.or(context.options.total_time);
        Self {
            context,
            runs: 0,
            length,
            started: Instant::now(),
            allowed: allowed.unwrap_or(Duration::MAX),
            next_poll: Duration::ZERO,
            next_report: Duration::from_millis(100),
        }
    }

    /// Keeps some of the allowed time for what follows the work.
    pub fn reserve(&mut self, time: Duration) {
        self.allowed = self.allowed.saturating_sub(time).max(self.started.elapsed() + time / 2);
    }

    /// Looks for an interrupt and reports the status, each only now and then.
    pub fn tick(&mut self) {
        let elapsed = self.started.elapsed();
        if elapsed >= self.next_poll {
            process::sleep(Duration::ZERO);
            self.next_poll = elapsed + Duration::from_millis(10);
        }
        if elapsed >= self.next_report {
            let (runs, length) = (self.runs, self.length as u64);
            self.context.send(Event::Minimizing { elapsed, runs, length });
            self.next_report = elapsed + self.context.options.status_interval.unwrap_or(IN_A_LOG);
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
