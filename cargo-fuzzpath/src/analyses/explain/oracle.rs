//! Puts inputs to the oracle for a limited time.

use crate::base::units::{counted, show_duration};
use crate::base::{interrupt, StatusLine};
use crate::common::events::Answer;
use crate::launch::Oracle;
use std::time::{Duration, Instant};

/// An oracle that counts its answers, shows progress and keeps to a time limit.
pub struct TimedOracle<'a> {
    /// How long after the start the answers end.
    pub allowed: Duration,
    pub runs: u64,
    /// Runs that failed in another way.
    pub other_failures: u64,
    failures: u64,
    oracle: Oracle,
    status_line: &'a StatusLine,
    started: Instant,
    next_status: Duration,
}

impl<'a> TimedOracle<'a> {
    /// Its time starts now.
    pub fn new(oracle: Oracle, status_line: &'a StatusLine, allowed: Duration) -> Self {
        Self {
            allowed,
            runs: 0,
            other_failures: 0,
            failures: 0,
            oracle,
            status_line,
            started: Instant::now(),
            next_status: Duration::ZERO,
        }
    }

    /// Runs one input, unless time is up, the user has interrupted or the target is gone.
    pub fn ask(&mut self, input: &[u8]) -> Option<Answer> {
        let elapsed = self.started.elapsed();
        if elapsed >= self.allowed || interrupt::has_happened() {
            return None;
        }
        if elapsed >= self.next_status {
            self.next_status = elapsed + Duration::from_millis(100);
            self.status_line.show(format!(
                "{}  explaining: {}  {} with the same failure",
                show_duration(elapsed.as_secs_f64()),
                counted(self.runs, "run"),
                self.failures,
            ));
        }
        // A run that Ctrl-C cut short looks like a failure.
        let answer = self.oracle.ask(input).filter(|_| !interrupt::has_happened())?;
        self.runs += 1;
        self.failures += u64::from(answer == Answer::SameFailure);
        self.other_failures += u64::from(answer == Answer::OtherFailure);
        Some(answer)
    }
}
