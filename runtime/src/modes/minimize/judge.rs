//! The minimizer's view of the target: does a candidate give the same failure?

use super::progress::Progress;
use crate::base::Result;
use crate::common::failure::Failure;
use crate::executor::{Decoder, Halt, Likeness, Observation, Observe, Outcome, Steps, Variants};
use crate::host::Capabilities;
use crate::input::steps::Program;
use crate::process::limits::Limits;
use crate::shrink;
use crate::sys::platform::process;
use crate::sys::trace::Trace;
use std::time::{Duration, Instant};

/// How many other failures are kept.
const MOST_OTHERS: usize = 8;

/// The most runs that a flaky failure gets to show itself.
const MOST_TRIES: u32 = 200;

/// About how long one fork runs timelines for, so that the status and the time limit keep up.
const SERIES_TIME: Duration = Duration::from_millis(100);

/// A step that takes this long is slow, and so is a run that takes as long as a few forks.
const SLOW_STEP: Duration = Duration::from_micros(400);
const SLOW_RUN: Duration = Duration::from_millis(3);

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
pub struct Judge<'a> {
    pub variants: Variants,
    /// Those that a result must fail under.
    pub limits: Limits,
    pub progress: Progress<'a>,
    /// How often a candidate is run before it counts as passing.
    pub tries: u32,
    /// The failure being minimized, as it was last seen.
    pub latest: Failure,
    /// The steps of that run, if the target takes a timeline.
    pub program: Option<Program>,
    /// Each other failure, with its shortest input.
    pub others: Vec<Failure>,
    /// What ended the work, if it could not go on.
    pub error: Option<Halt>,
    decoder: Decoder,
    seen: Observation,
    /// How many timelines the next fork may run.
    series_len: usize,
    /// How much is observed of their steps.
    pub steps: Steps,
    /// The least time that a step of the failing input has taken on average.
    step_time: Duration,
}

impl<'a> Judge<'a> {
    pub fn new(original: &Failure, limits: Limits, progress: Progress<'a>) -> Result<Self> {
        Ok(Self {
            decoder: Decoder::new(limits, &original.input.bytes),
            variants: Variants::of(original.clone(), limits)?,
            limits,
            progress,
            tries: 1,
            latest: original.clone(),
            program: None,
            others: Vec::new(),
            error: None,
            seen: Observation::default(),
            series_len: 2,
            steps: Steps::Described,
            step_time: Duration::MAX,
        })
    }

    fn run(&mut self, input: &[u8]) -> Result<Likeness, Halt> {
        self.progress.runs += 1;
        self.variants.judge(input, &Observe::steps(self.steps), &mut self.seen)
    }

    /// Runs `input` once.
    fn fails_once(&mut self, input: &[u8]) -> bool {
        let started = Instant::now();
        match self.run(input) {
            Ok(Likeness::Same(failure)) => {
                (self.latest, self.program) = (*failure, self.seen.program(input));
                let steps = self.program.as_ref().map_or(1, |it| it.steps.len().max(1));
                self.step_time = self
                    .step_time
                    .min(started.elapsed().saturating_sub(SLOW_RUN / 2) / steps as u32);
                return true;
            }
            Ok(Likeness::Other(failure)) => self.keep_other(*failure, input),
            Ok(Likeness::Passed) | Err(Halt::Stopped) => {}
            Err(broken) => self.error = Some(broken),
        }
        false
    }

    /// Runs the first few inputs in one fork, since most pass and a fork costs more than a run.
    /// Gives the index of the last that ran, and whether it gave the failure if that is known.
    fn run_series(&mut self, inputs: &[Vec<u8>]) -> (usize, Option<bool>) {
        // What builds up from run to run could pass for these failures.
        let (goes_on, executor) = (self.variants.goes_on(), &mut self.variants.executor);
        if self.latest.builds_up() || self.tries > 1 || !executor.shares_set_up() {
            return (0, None);
        }
        // Only a lone timeline can start from a checkpoint.
        let len = if self.step_time >= SLOW_STEP { 1 } else { self.series_len };
        let inputs: Vec<&[u8]> = inputs.iter().take(len).map(Vec::as_slice).collect();
        let started = Instant::now();
        let (observe, goes_on) = (Observe::steps(self.steps), goes_on && len > 1);
        let ran = match goes_on {
            true => executor.run_on(&inputs, &observe, &mut self.seen),
            false => executor.run_series(&inputs, &observe, &mut self.seen),
        };
        let (begun, took) = ((executor.begun() as usize).clamp(1, inputs.len()), started.elapsed());
        self.series_len = if took >= SLOW_RUN * begun as u32 && begun > 1 {
            1
        } else {
            1 + (begun as f64 * SERIES_TIME.div_duration_f64(took)) as usize
        };
        self.progress.runs += begun as u64;
        if matches!(ran, Ok(Outcome::Recovered)) {
            self.program = self.seen.program(inputs[begun - 1]);
            return (begun - 1, Some(true));
        }
        match ran.map(|outcome| self.variants.likeness(outcome)) {
            Ok(Likeness::Passed) => (begun - 1, Some(false)),
            Ok(Likeness::Same(failure)) => {
                self.variants.executor.expect();
                (self.latest, self.program) = (*failure, self.seen.program(inputs[begun - 1]));
                (begun - 1, Some(true))
            }
            _ => (begun - 1, None),
        }
    }

    fn keep_other(&mut self, failure: Failure, input: &[u8]) {
        let at = self.others.iter().position(|known| known.is_same_as(&failure));
        let to_beat = match at {
            Some(at) => self.others[at].input.bytes.len(),
            None if self.others.len() < MOST_OTHERS => usize::MAX,
            None => return,
        };
        let pinned = self.last_pinned(input);
        let mut gives_it =
            |it| matches!(self.run(it), Ok(Likeness::Other(it)) if it.is_same_as(&failure));
        let is_better =
            pinned.as_deref().is_some_and(|it| it.len() < to_beat && (it == input || gives_it(it)));
        let pinned = pinned.filter(|_| is_better);
        let failure = Failure { input: pinned.unwrap_or_else(|| input.to_vec()).into(), ..failure };
        match at {
            Some(at) if failure.input.bytes.len() < to_beat => self.others[at] = failure,
            Some(_) => {}
            None => self.others.push(failure),
        }
    }

    fn last_pinned(&self, input: &[u8]) -> Option<Vec<u8>> {
        self.seen.program(input).map(|program| program.pinned())
    }

    /// Runs `input` once, and keeps nothing of it.
    fn gives_original(&mut self, input: &[u8]) -> bool {
        matches!(self.run(input), Ok(Likeness::Same(_)))
    }

    /// Whether the original's input is a timeline whose pinned form does not give it.
    pub fn is_unpinnable(&mut self) -> bool {
        let input = &self.variants.original().input.bytes.clone();
        Capabilities::of_binary().has_harness
            && !self.latest.was_stopped()
            && self.gives_original(input)
            && self.last_pinned(input).is_some_and(|it| it != *input && !self.gives_original(&it))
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
                true if self.program.is_some() => (WHILE_STEADY.0 / 6, WHILE_STEADY.1),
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

impl shrink::Oracle for Judge<'_> {
    fn fails(&mut self, input: &[u8]) -> bool {
        (0..self.tries).any(|_| !self.should_stop() && self.fails_once(input))
    }

    fn describe(&mut self, input: &[u8]) -> Option<String> {
        self.decoder.describe(input)
    }

    fn trace(&mut self, input: &[u8]) -> (Trace, bool) {
        // Traces are not worth a set-up of their own each, nor a hang.
        if !self.variants.executor.shares_set_up() || self.latest.was_stopped() {
            return Default::default();
        }
        self.progress.runs += 1;
        self.variants.trace(input).unwrap_or_default()
    }

    fn improved(&mut self, input: &[u8]) {
        self.progress.length = input.len();
    }

    fn should_stop(&mut self) -> bool {
        self.progress.tick();
        self.is_cut_short() || self.progress.is_out_of_time()
    }
}

impl shrink::timeline::Oracle for Judge<'_> {
    fn is_slow(&self) -> bool {
        self.step_time >= SLOW_STEP
    }

    fn describe_value(&mut self, describer: u64, value: &[u8]) -> Option<String> {
        self.decoder.describe_by(describer, value)
    }

    fn first_failing(&mut self, inputs: &[Vec<u8>]) -> Option<(usize, Program)> {
        let mut next = 0;
        while next < inputs.len() && !shrink::Oracle::should_stop(self) {
            let (last, fails) = self.run_series(&inputs[next..]);
            let index = next + last;
            if fails.unwrap_or_else(|| shrink::Oracle::fails(self, &inputs[index])) {
                if let Some(program) = self.program.take() {
                    return Some((index, program));
                }
            }
            next = index + 1;
        }
        None
    }
}
