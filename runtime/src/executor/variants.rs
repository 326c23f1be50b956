//! Runs thousands of variants of a failing input, and tells which give the same failure.
//!
//! Two shortcuts make that fast: forks of a target that is set up, and a time limit far below the
//! user's. Either can mislead, so a caller checks what matters without them.

use super::forked::Forked;
use super::observation::{Observation, Observe};
use super::{Executor, Halt, Outcome};
use crate::base::Result;
use crate::common::failure::{Failure, Kind};
use crate::process::diagnosis;
use crate::process::limits::Limits;
use crate::process::monitor::Output;
use crate::sys::trace::Trace;
use std::path::Path;
use std::time::{Duration, Instant};

/// A run that outlasts a short limit gets this many times as long, while that limit is in doubt.
const SECOND_LOOK: u32 = 20;

/// Runs a file's input in fresh processes until it fails, and also gives how long that run took. If
/// it does not, there is nothing to do the `job` on.
pub fn first_failure(
    file: &Path,
    input: &[u8],
    limits: Limits,
    job: &str,
) -> Result<(Failure, Duration), Halt> {
    const MOST_RUNS: u32 = 200;
    const PATIENCE: Duration = Duration::from_secs(2);
    let mut executor = hasty(limits)?;
    let (started, mut runs) = (Instant::now(), 0);
    while runs < MOST_RUNS && started.elapsed() < PATIENCE {
        let before = Instant::now();
        if let Outcome::Failed(failure) = executor.outcome(input)? {
            return Ok((Failure { input: input.to_vec().into(), ..*failure }, before.elapsed()));
        }
        runs += 1;
    }
    let times = if runs == 1 { "once".to_owned() } else { format!("{runs} times") };
    Err(format!(
        "{} does not fail (it was run {times}), so there is nothing to {job}\n\
         Name an input that fails, with the sanitizer and limits under which it was found.",
        file.display()
    )
    .into())
}

/// Most variants fail just as the original does, which shows without symbols.
fn hasty(limits: Limits) -> Result<Forked> {
    let mut executor = Forked::new(limits, Output::Capture)?;
    executor.monitor.is_hasty = true;
    Ok(executor)
}

/// How long a variant may run before it is taken for a hang, if the failure `took` this long.
pub fn short_limit(least: Duration, failure: &Failure, took: Duration) -> Duration {
    match failure.kind() {
        Kind::Timeout => least,
        _ => least + 10 * took,
    }
}

/// How variants are run.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Shortcuts {
    pub shares_set_up: bool,
    /// Whether one process runs timeline after timeline, also past the failure.
    pub goes_on: bool,
    /// A limit that holds where it is below the real one.
    pub time: Option<Duration>,
    /// The short limit is trusted once so many runs have outlasted a second, longer look. A run that
    /// does not outlast it makes the limit longer.
    pub doubts: u32,
}

/// What a variant gave.
pub enum Likeness {
    Passed,
    Same(Box<Failure>),
    Other(Box<Failure>),
}

/// An executor that knows one failure.
pub struct Variants {
    original: Failure,
    limits: Limits,
    shortcuts: Shortcuts,
    /// Whether a timeline may go on in a fork, and the other failures that are known not to come from that.
    may_pause: bool,
    vetted: Vec<Failure>,
    pub executor: Forked,
}

impl Variants {
    /// One that takes no shortcut.
    pub fn of(original: Failure, limits: Limits) -> Result<Self> {
        let executor = hasty(limits)?;
        let (may_pause, shortcuts) = (!original.builds_up(), Shortcuts::default());
        Ok(Self { original, limits, shortcuts, may_pause, vetted: Vec::new(), executor })
    }

    pub fn original(&self) -> &Failure {
        &self.original
    }

    /// Goes on under these limits and shortcuts. A set-up that cannot be shared is not.
    pub fn restart(&mut self, limits: Limits, shortcuts: Shortcuts) -> Result<()> {
        let time = [limits.time, shortcuts.time].into_iter().flatten().min();
        self.executor = hasty(Limits { time, ..limits })?;
        let shares_set_up = shortcuts.shares_set_up && self.executor.share_set_up(self.may_pause);
        (self.limits, self.shortcuts) = (limits, Shortcuts { shares_set_up, ..shortcuts });
        Ok(())
    }

    /// Whether one process may run timeline after timeline.
    pub fn goes_on(&self) -> bool {
        self.shortcuts.goes_on
    }

    /// Runs one variant. The original itself is never in doubt.
    pub fn judge(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Likeness, Halt> {
        let outcome = self.run(input, observe, seen)?;
        let is_in_doubt = is_timeout(&outcome) && self.shortcuts.doubts > 0;
        let short =
            self.shortcuts.time.filter(|_| is_in_doubt && input != self.original.input.bytes);
        let Some(short) = short else { return Ok(self.likeness(outcome)) };

        let mut next = self.shortcuts;
        self.restart(self.limits, Shortcuts { time: Some(SECOND_LOOK * short), ..next })?;
        let started = Instant::now();
        let outcome = self.executor.run(input, observe, seen)?;
        if is_timeout(&outcome) {
            next.doubts -= 1;
        } else {
            next.time = Some(short.max(4 * started.elapsed()));
        }
        self.restart(self.limits, next)?;
        Ok(self.likeness(outcome))
    }

    /// A target may notice that it goes on in a fork, as by its process id. If that gives a failure, it never does again.
    fn run(
        &mut self,
        input: &[u8],
        observe: &Observe,
        seen: &mut Observation,
    ) -> Result<Outcome, Halt> {
        let mut outcome = self.executor.run(input, observe, seen)?;
        let Outcome::Failed(other) = &mut outcome else { return Ok(outcome) };
        if !self.executor.has_paused()
            || self.is_original(other)
            || self.vetted.iter().any(|it| it.is_same_as(other))
        {
            return Ok(outcome);
        }
        let mut whole =
            self.executor.run_afresh(&mut [input].into_iter(), observe, seen, &mut |_| {})?;
        if let Outcome::Failed(failure) = &mut whole {
            diagnosis::finish(failure);
        }
        if matches!(&whole, Outcome::Failed(it) if it.is_same_as(other)) {
            self.vetted.push(*other.clone());
        } else {
            self.may_pause = false;
            self.restart(self.limits, self.shortcuts)?;
        }
        Ok(whole)
    }

    /// Runs one variant, and gives its comparisons and whether it has the same failure.
    pub fn trace(&mut self, input: &[u8]) -> Result<(Trace, bool), Halt> {
        const MOST_BRANCHES: usize = 1 << 18;
        let (observe, mut seen) =
            (Observe { branches: MOST_BRANCHES, ..Observe::default() }, Observation::default());
        let likeness = self.judge(input, &observe, &mut seen)?;
        Ok((Trace::of_branches(&seen.branches.0), matches!(likeness, Likeness::Same(_))))
    }

    /// Compares an outcome with the original failure.
    pub fn likeness(&self, outcome: Outcome) -> Likeness {
        match outcome {
            Outcome::Failed(mut failure) => match self.is_original(&mut failure) {
                true => Likeness::Same(failure),
                false => Likeness::Other(failure),
            },
            Outcome::Accepted | Outcome::Rejected | Outcome::Recovered => Likeness::Passed,
        }
    }

    /// Any other failure gets its true identity.
    fn is_original(&self, failure: &mut Failure) -> bool {
        failure.is_same_as(&self.original) || {
            let mut original = self.original.clone();
            [&mut original, &mut *failure].into_iter().for_each(diagnosis::finish);
            failure.is_same_as(&original)
        }
    }
}

fn is_timeout(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Failed(failure) if failure.kind() == Kind::Timeout)
}
