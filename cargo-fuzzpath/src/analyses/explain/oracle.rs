//! Puts inputs to the oracle for a limited time.

use crate::base::units::{counted, show_duration};
use crate::base::{interrupt, StatusLine};
use crate::common::failure::{Frame, Meaning};
use crate::common::oracle::{Answer, Question, Traced};
use crate::common::wire::Wire;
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
    /// One whose time has `started`, and has no end yet.
    pub fn new(oracle: Oracle, status_line: &'a StatusLine, started: Instant) -> Self {
        Self {
            allowed: Duration::MAX,
            runs: 0,
            other_failures: 0,
            failures: 0,
            oracle,
            status_line,
            started,
            next_status: Duration::ZERO,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn has_time(&self) -> bool {
        self.elapsed() < self.allowed && !interrupt::has_happened()
    }

    /// Runs one input, unless time is up, the user has interrupted or the target is gone.
    pub fn ask(&mut self, input: &[u8]) -> Option<Answer> {
        let answer = self.put(Question::Judge { input: input.to_vec() })?;
        self.count(answer);
        self.other_failures += u64::from(answer == Answer::OtherFailure);
        Some(answer)
    }

    /// The same with its checksums mended, and with its first so many branches.
    pub fn trace(&mut self, input: &[u8], most: usize) -> Option<Traced> {
        let traced: Traced = self.put(Question::Trace { input: input.to_vec(), most })?;
        self.count(traced.answer);
        Some(traced)
    }

    /// What a typed input or a timeline means, if anything.
    pub fn decode(&mut self, input: &[u8]) -> Option<Option<Meaning>> {
        self.put(Question::Decode { input: input.to_vec() })
    }

    /// The user's frames at each site, however late it is.
    pub fn locate(&mut self, sites: Vec<u32>) -> Option<Vec<Vec<Frame>>> {
        self.oracle.ask(&Question::Locate { sites })
    }

    fn count(&mut self, answer: Answer) {
        self.runs += 1;
        self.failures += u64::from(answer == Answer::SameFailure);
    }

    fn put<T: Wire>(&mut self, question: Question) -> Option<T> {
        let elapsed = self.has_time().then(|| self.elapsed())?;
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
        self.oracle.ask(&question).filter(|_| !interrupt::has_happened())
    }
}
