//! The minimizer's view of the target: does a candidate give the same failure?

use super::Progress;
use crate::cage::{Ending, Limits};
use crate::decode::Decoder;
use crate::failure::{Case, Failure, Identity, Kind};
use crate::replay::Replayer;
use crate::sys::process;
use crate::timeline::{self, Program, Recorder};
use crate::{shrink, Error, Result};
use std::time::{Duration, Instant};

/// How many other failures are kept.
const MOST_OTHERS: usize = 8;

/// The most runs that a flaky failure gets to show itself.
const MOST_TRIES: u32 = 200;

/// About how long one fork runs timelines for, so that the status and the time limit keep up.
const SERIES_TIME: Duration = Duration::from_millis(100);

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
    /// The steps of that run, if the target takes a timeline.
    pub program: Option<Program>,
    /// The shortest input for each other failure.
    pub others: Vec<(Identity, Case)>,
    /// What ended the work, if it could not go on.
    pub error: Option<Error>,
    identity: Identity,
    decoder: Decoder,
    recorder: Option<Recorder>,
    /// How many timelines the next fork may run.
    series_len: usize,
}

impl Judge {
    /// A judge for the failure of `original`.
    pub fn new(original: &Case, limits: Limits, progress: Progress) -> Result<Self> {
        let decoder = Decoder::new(limits, &original.input);
        let recorder = Recorder::new()?.inspect(|recorder| recorder.listen(true));
        Ok(Self {
            decoder,
            recorder,
            series_len: 2,
            program: None,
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
                (self.latest, self.program) = (*failure, self.last_program(input));
                return true;
            }
            Ok(Ending::Failed(failure)) => self.keep_other(*failure, input),
            Ok(Ending::Finished | Ending::Interrupted) => {}
            Err(error) => self.error = Some(error),
        }
        false
    }

    fn last_program(&self, input: &[u8]) -> Option<Program> {
        self.recorder.as_ref()?.take(input)
    }

    /// Runs the first few inputs in one fork, since most pass and a fork costs more than a run.
    /// Gives the index of the last that ran, and whether it gave the failure if that is known.
    fn run_series(&mut self, inputs: &[Vec<u8>]) -> (usize, Option<bool>) {
        // What builds up from run to run could pass for these failures.
        let builds_up =
            matches!(self.identity.kind, Kind::Timeout | Kind::OutOfMemory | Kind::Leak);
        if builds_up || self.tries > 1 {
            return (0, None);
        }
        let (inputs, started) = (&inputs[..inputs.len().min(self.series_len)], Instant::now());
        let Some((begun, ending)) = self.replayer.run_series(inputs) else { return (0, None) };
        let (begun, took) = (begun.clamp(1, inputs.len()), started.elapsed());
        self.series_len = 1 + (begun as f64 * SERIES_TIME.div_duration_f64(took)) as usize;
        self.progress.runs += begun as u64;
        match ending {
            Ok(Ending::Finished) => (begun - 1, Some(false)),
            Ok(Ending::Failed(failure)) if failure.identity() == self.identity => {
                (self.latest, self.program) = (*failure, self.last_program(&inputs[begun - 1]));
                (begun - 1, Some(true))
            }
            _ => (begun - 1, None),
        }
    }

    fn keep_other(&mut self, failure: Failure, input: &[u8]) {
        let (identity, pinned) = (failure.identity(), self.last_pinned(input));
        let at = self.others.iter().position(|(known, _)| *known == identity);
        let to_beat = match at {
            Some(at) => self.others[at].1.input.len(),
            None if self.others.len() < MOST_OTHERS => usize::MAX,
            None => return,
        };
        let pinned =
            pinned.filter(|it| it.len() < to_beat && (it == input || self.gives(it, &identity)));
        let input = pinned.as_deref().unwrap_or(input);
        let case = || Case { failure, input: input.to_vec() };
        match at {
            Some(at) if input.len() < to_beat => self.others[at].1 = case(),
            Some(_) => {}
            None => self.others.push((identity, case())),
        }
    }

    fn last_pinned(&self, input: &[u8]) -> Option<Vec<u8>> {
        self.last_program(input).map(|program| timeline::encode(&program.steps))
    }

    /// Runs `input` once, and keeps nothing of it.
    fn gives(&mut self, input: &[u8], identity: &Identity) -> bool {
        self.progress.runs += 1;
        matches!(self.replayer.run(input), Ok(Ending::Failed(it)) if it.identity() == *identity)
    }

    /// Whether `input` is a timeline that gives the failure, though its pinned form does not.
    pub fn is_unpinnable(&mut self, input: &[u8]) -> bool {
        let identity = self.identity.clone();
        self.recorder.is_some()
            && self.latest.breach.is_none()
            && self.gives(input, &identity)
            && self.last_pinned(input).is_some_and(|it| it != input && !self.gives(&it, &identity))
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
            let (runs, time) = match is_steady {
                // A timeline shrinks in so few forks that more would be most of the work.
                true if self.program.is_some() => (WHILE_STEADY.0 / 4, WHILE_STEADY.1),
                true => WHILE_STEADY,
                false => ONCE_IN_DOUBT,
            };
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
        if self.identity.kind != Kind::Panic {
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

impl shrink::timeline::Target for Judge {
    fn describe_value(&mut self, describer: u64, value: &[u8]) -> Option<String> {
        self.decoder.describe_by(describer, value)
    }

    fn first_failing(&mut self, inputs: &[Vec<u8>]) -> Option<(usize, Program)> {
        let mut next = 0;
        while next < inputs.len() && !shrink::Target::should_stop(self) {
            let (last, fails) = self.run_series(&inputs[next..]);
            let index = next + last;
            if fails.unwrap_or_else(|| shrink::Target::fails(self, &inputs[index])) {
                if let Some(program) = self.program.take() {
                    return Some((index, program));
                }
            }
            next = index + 1;
        }
        None
    }
}
