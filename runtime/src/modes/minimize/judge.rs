//! The minimizer's view of the target: does a candidate give the same failure?

use super::Progress;
use crate::cage::{Ending, Limits};
use crate::decode::Decoder;
use crate::failure::{Failure, Identity};
use crate::replay::Replayer;
use crate::sys::process;
use crate::{shrink, Error, Result};
use std::time::{Duration, Instant};

/// How many other failures are kept.
const MOST_OTHERS: usize = 8;

/// The most runs that a flaky failure gets to show itself.
const MOST_TRIES: u32 = 200;

/// A failure, and an input that gave it.
#[derive(Clone)]
pub struct Case {
    pub failure: Failure,
    pub input: Vec<u8>,
}

/// How often one input gave the failure.
#[derive(Clone, Copy, Default)]
pub struct Rate {
    pub failures: u32,
    pub runs: u32,
}

impl Rate {
    /// Whether some runs failed and some did not.
    pub fn is_flaky(self) -> bool {
        (1..self.runs).contains(&self.failures)
    }

    /// How many runs it takes to see such a failure 99 times in 100.
    pub fn tries(self) -> u32 {
        let passing = 1.0 - f64::from(self.failures) / f64::from(self.runs);
        (0.01_f64.log(passing).ceil() as u32).clamp(1, MOST_TRIES)
    }
}

/// Runs candidates, and keeps the failures that they give.
pub struct Judge {
    pub replayer: Replayer,
    pub progress: Progress,
    /// How often a candidate is run before it counts as passing.
    pub tries: u32,
    /// The failure being minimized, as it was last seen.
    pub latest: Failure,
    /// The shortest input for each other failure.
    pub others: Vec<(Identity, Case)>,
    /// What ended the work, if it could not go on.
    pub error: Option<Error>,
    identity: Identity,
    decoder: Decoder,
}

impl Judge {
    /// A judge for the failure of `original`.
    pub fn new(original: &Case, limits: Limits, progress: Progress) -> Result<Self> {
        Ok(Self {
            decoder: Decoder::new(limits, &original.input),
            replayer: Replayer::new(limits)?,
            progress,
            tries: 1,
            latest: original.failure.clone(),
            others: Vec::new(),
            error: None,
            identity: original.failure.identity(),
        })
    }

    /// Runs `input` once.
    pub fn fails_once(&mut self, input: &[u8]) -> bool {
        self.progress.runs += 1;
        match self.replayer.run(input) {
            Ok(Ending::Failed(failure)) if failure.identity() == self.identity => {
                self.latest = *failure;
                return true;
            }
            Ok(Ending::Failed(failure)) => self.keep_other(*failure, input),
            Ok(Ending::Finished | Ending::Interrupted) => {}
            Err(error) => self.error = Some(error),
        }
        false
    }

    fn keep_other(&mut self, failure: Failure, input: &[u8]) {
        let identity = failure.identity();
        let case = || Case { failure, input: input.to_vec() };
        match self.others.iter().position(|(known, _)| *known == identity) {
            Some(at) if input.len() < self.others[at].1.input.len() => self.others[at].1 = case(),
            None if self.others.len() < MOST_OTHERS => self.others.push((identity, case())),
            _ => {}
        }
    }

    /// Runs `input` a few times if that is quick, and many times if it does not always fail.
    pub fn rate(&mut self, input: &[u8]) -> Rate {
        const WHILE_STEADY: (u32, Duration) = (20, Duration::from_millis(50));
        const ONCE_IN_DOUBT: (u32, Duration) = (MOST_TRIES, Duration::from_secs(1));
        let (mut rate, started) = (Rate::default(), Instant::now());
        loop {
            rate.failures += u32::from(self.fails_once(input));
            rate.runs += 1;
            let is_steady = rate.failures == rate.runs && self.tries == 1;
            let (runs, time) = if is_steady { WHILE_STEADY } else { ONCE_IN_DOUBT };
            if rate.runs >= runs || started.elapsed() >= time || self.is_cut_short() {
                return rate;
            }
        }
    }

    /// Whether nothing more can be run.
    pub fn is_cut_short(&self) -> bool {
        process::interrupted() || self.error.is_some()
    }
}

impl shrink::Target for Judge {
    fn fails(&mut self, input: &[u8]) -> bool {
        (0..self.tries).any(|_| !self.should_stop() && self.fails_once(input))
    }

    fn describe(&mut self, input: &[u8]) -> Option<String> {
        self.decoder.describe(input)
    }

    fn comparisons(&mut self, input: &[u8]) -> Vec<(u64, u64)> {
        if self.identity.kind != crate::failure::Kind::Panic {
            return Vec::new();
        }
        self.progress.runs += 1;
        self.replayer.comparisons(input)
    }

    fn improved(&mut self, input: &[u8]) {
        self.progress.length = input.len();
    }

    fn should_stop(&mut self) -> bool {
        self.progress.tick();
        self.is_cut_short() || self.progress.is_out_of_time()
    }
}
