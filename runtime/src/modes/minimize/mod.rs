//! Shrinks one failing input while its failure stays the same.
//!
//! Candidates run with the [`Shortcuts`], so a result counts only if it also fails without them.
//! They also get a little more stack, memory and time than the real limits allow. A result that
//! only just exceeded those would not do so every time.

mod judge;
mod progress;

use super::artifacts;
use super::context::{done, Context};
use crate::base::Result;
use crate::common::events::{Event, Minimized, Shrinking};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::common::history;
use crate::executor::{self, Executor, Forked, Halt, Outcome, Shortcuts, Steps};
use crate::host::Capabilities;
use crate::input::steps;
use crate::process::limits::Limits;
use crate::process::monitor::Output;
use crate::shrink::{self, Shrunk};
use crate::sys::platform::process;
use judge::{Judge, Rate};
use progress::Progress;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// The first guess at how long a run must last to be a hang.
const BRIEF: Duration = Duration::from_millis(100);

/// More than the stack in use differs by between processes and between the runtime's modes.
const STACK_MARGIN: u64 = 64 << 10;

/// The best that was reached.
struct Best {
    failure: Failure,
    rate: Rate,
    shrinking: Option<Shrinking>,
    is_finished: bool,
}

pub fn run(context: &Context) -> Result<i32, Halt> {
    let options = &context.options;
    let (file, input) = options.only_input()?;
    artifacts::check_folder(options)?;
    let (mut progress, first) = (Progress::new(context, input.len()), options.first_limits(file));
    let (failure, took) = executor::first_failure(file, &input, first, "minimize")?;
    let mut limits = options.limits();
    if failure.kind() == Kind::Timeout && !options.is_known_to_hang {
        // The result is checked for as long again.
        progress.reserve(took);
        limits = first;
    }
    let from_len = input.len();
    let original =
        Failure { input: input.into(), confirmation: Confirmation::Reproduced, ..failure };
    let mut judge = Judge::new(&original, limits, progress)?;
    let Best { mut failure, rate, shrinking, is_finished } =
        minimize(context, &mut judge, &original, took)?;
    if limits.time != options.limits().time {
        failure.confirmation = Confirmation::Unchecked;
        context.reporter.warn("the time given is too short to wait for the limit on a run, so the input may only be slow; check the result with `run`");
    }

    if rate.is_flaky() {
        super::steadiness::check(context, vec![failure.input.bytes.clone()], &mut || {});
    }

    // The others go first, so that the result is the newest artifact.
    let others = save_others(context, &mut judge)?;
    let failure = save(artifacts::path(options, failure.kind(), &failure.input.bytes), failure)?;
    let (error, runs) = (judge.error.take(), judge.progress.runs);
    drop(judge);
    let minimized = Minimized {
        from_len: from_len as u64,
        runs,
        is_finished,
        flaky: rate.is_flaky().then_some((rate.failures.into(), rate.runs.into())),
        shrinking,
        failure: context.described(failure),
        others: others.into_iter().map(|other| context.named(other)).collect(),
    };
    context.send(Event::Minimized { minimized: Box::new(minimized) });
    error.map_or(Ok(done()), Err)
}

/// The limits for candidates.
fn with_margins(limits: Limits) -> Limits {
    let memory = limits.memory.map(|bytes| bytes + bytes / 32);
    Limits { time: limits.time.map(|limit| limit + limit / 8), memory, ..limits }
}

/// The shortcuts to try, fastest first, for a failure that took this long to show.
fn methods(failure: &Failure, took: Duration, longest: Option<Duration>) -> Vec<Shortcuts> {
    let at_most = |time: Duration| Some(longest.map_or(time, |longest| longest.min(time)));
    let times = match failure.kind() {
        Kind::Timeout => vec![at_most(BRIEF), at_most(10 * BRIEF), longest],
        _ => vec![at_most(executor::short_limit(2 * BRIEF, failure, took))],
    };
    // No run is in doubt, since the result is checked.
    let mut methods: Vec<_> = times
        .iter()
        .map(|&time| Shortcuts { shares_set_up: true, goes_on: false, time, doubts: 0 })
        .collect();
    methods.dedup();
    if failure.kind() == Kind::Panic && Capabilities::of_binary().has_harness {
        methods.insert(0, Shortcuts { goes_on: true, ..methods[0] });
    }
    methods.extend(methods.last().map(|&last| Shortcuts { shares_set_up: false, ..last }));
    methods
}

fn minimize(
    context: &Context,
    judge: &mut Judge,
    original: &Failure,
    took: Duration,
) -> Result<Best> {
    let (limits, input) = (judge.limits, &original.input.bytes);
    let mut best = Best {
        failure: original.clone(),
        rate: Rate::default(),
        shrinking: None,
        is_finished: false,
    };
    for method in methods(original, took, with_margins(limits).time) {
        let search = || search(context, judge, input, method);
        if let Some((shrunk, shrinking, rate)) = process::with_more_stack(STACK_MARGIN, search)? {
            best.rate = rate;
            judge.variants.restart(limits, Shortcuts::default())?;
            let failure = match shrunk.input == *input {
                true => Some(original.clone()),
                false => confirm(context, judge, shrunk.input, &mut best.rate),
            };
            if let Some(failure) = failure {
                return Ok(Best { failure, shrinking, is_finished: shrunk.finished, ..best });
            }
        }
        if judge.is_cut_short() || judge.progress.is_out_of_time() {
            return Ok(best);
        }
    }
    context.reporter.warn("no smaller input gave the failure reliably, so it was left as it is");
    if judge.is_unpinnable() {
        context.warn_of_unpinnable();
    }
    Ok(Best { is_finished: true, ..best })
}

/// Shrinks `input` by one method, unless the failure does not show that way.
fn search(
    context: &Context,
    judge: &mut Judge,
    input: &[u8],
    method: Shortcuts,
) -> Result<Option<(Shrunk, Option<Shrinking>, Rate)>> {
    judge.variants.restart(with_margins(judge.limits), method)?;
    if method.shares_set_up && !judge.variants.executor.shares_set_up() && !process::interrupted() {
        let why = "The target's set-up starts threads, so it runs again for every candidate.";
        context.reporter.note(why);
    }
    (judge.tries, judge.steps) = (1, Steps::Described);
    let rate = judge.rate(input);
    Ok((rate.failures > 0).then(|| {
        judge.tries = rate.tries();
        if let Some(entries) = history::parse(input) {
            return (shrink::history::shrink(judge, entries), None, rate);
        }
        let Some(program) = judge.program.take() else {
            return (shrink::shrink(judge, input), None, rate);
        };
        let from_steps = steps::decode(input).len().max(program.steps.len());
        // Checkpoints serve only runs that are observed as theirs was.
        if !shrink::timeline::Oracle::is_slow(judge) {
            judge.steps = Steps::Choices;
        }
        let (shrunk, shrinking) = shrink::timeline::shrink(judge, program, from_steps);
        (shrunk, Some(shrinking), rate)
    }))
}

/// Runs a result in fresh processes under the real limits. `None` if it does not fail there.
fn confirm(
    context: &Context,
    judge: &mut Judge,
    input: Vec<u8>,
    rate: &mut Rate,
) -> Option<Failure> {
    let is_timeout = judge.latest.kind() == Kind::Timeout;
    if !judge.is_cut_short() {
        if is_timeout {
            context.reporter.note("Checking that the result runs for as long as the original.");
        }
        let measured = judge.rate(&input);
        if measured.failures > 0 {
            *rate = measured;
            let confirmation = Confirmation::Reproduced;
            return Some(Failure { input: input.into(), confirmation, ..judge.latest.clone() });
        }
    }
    // The latest timeout would name a short limit.
    let failure = if is_timeout { judge.variants.original() } else { &judge.latest }.clone();
    let confirmation = Confirmation::Unchecked;
    judge.is_cut_short().then(|| Failure { input: input.into(), confirmation, ..failure })
}

/// Saves the other failures that were met, if that is wanted. A run that only outlasted a short limit is checked first.
fn save_others(context: &Context, judge: &mut Judge) -> Result<Vec<Failure>> {
    let (limits, mut saved) = (context.options.limits(), Vec::new());
    for mut other in std::mem::take(&mut judge.others) {
        if other.kind() == Kind::Timeout {
            let time_left = judge.progress.time_left();
            if judge.is_cut_short() || limits.time.is_none_or(|limit| limit > time_left) {
                continue;
            }
            context
                .reporter
                .note("Checking whether a slow candidate runs for the whole time limit.");
            match Forked::new(limits, Output::Capture)?.outcome(&other.input.bytes) {
                Ok(Outcome::Failed(again)) if again.is_same_as(&other) => {
                    other = Failure { input: other.input, ..*again }
                }
                _ => continue,
            }
        }
        if !context.options.saves_others {
            saved.push(other);
            continue;
        }
        let start = other.kind().prefix();
        match save(artifacts::named_by_contents(&context.options, start, &other.input.bytes), other)
        {
            Ok(other) => saved.push(other),
            Err(error) => context.reporter.warn(&error),
        }
    }
    Ok(saved)
}

fn save(file: PathBuf, failure: Failure) -> Result<Failure> {
    let input = &failure.input.bytes;
    artifacts::write(&file, input).map_err(|error| {
        let shown = input[..input.len().min(4096)].escape_ascii();
        format!(
            "cannot write {}: {error}\nName another file. The input starts with b\"{shown}\".",
            file.display()
        )
    })?;
    // A file that held these bytes already was not written.
    let _ = std::fs::File::open(&file).and_then(|it| it.set_modified(SystemTime::now()));
    Ok(Failure { file: Some(file), is_just_saved: true, ..failure })
}
