//! Shrinks one failing input while its failure stays the same.
//!
//! Two shortcuts make that fast: candidates run in forks of an initialised target, and under a
//! short time limit. Either can mislead, so a result counts only if it also fails without them.
//!
//! Candidates get a little more stack, memory and time than the real limits allow. A result that
//! only just exceeded those would not do so every time.

mod judge;
mod progress;

use crate::cage::{Ending, Limits};
use crate::events::{Confirmation, Event, Finding, Minimized};
use crate::failure::{Case, Kind};
use crate::options::Options;
use crate::replay::Replayer;
use crate::shrink::timeline::Summary;
use crate::shrink::{self, Shrunk};
use crate::sys::{files, process};
use crate::{exit, timeline, Result};
use judge::{Judge, Rate};
use progress::Progress;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The first guess at how long a run must last to be a hang.
const BRIEF: Duration = Duration::from_millis(100);

/// More than the stack in use differs by between processes and between the runtime's modes.
const STACK_MARGIN: u64 = 64 << 10;

/// How candidates are run.
#[derive(Clone, Copy, PartialEq)]
struct Method {
    shares_set_up: bool,
    time: Option<Duration>,
}

/// The best case that was reached.
struct Outcome {
    case: Case,
    confirmation: Confirmation,
    rate: Rate,
    summary: Option<Summary>,
    is_finished: bool,
}

pub fn run(options: &Options) -> Result<i32> {
    let (file, input) = options.only_input()?;
    super::check_artifact_folder(options)?;
    let limits = options.limits();
    let time = if options.is_known_to_hang { Some(BRIEF) } else { limits.time };
    let first = super::first_failure(file, &input, Limits { time, ..limits }, "minimize")?;
    let Some((failure, took)) = first else { return Ok(exit::INTERRUPTED) };
    let original = Case { failure, input };
    let progress = Progress::new(original.input.len(), options.shrink_time.or(options.total_time));
    let mut judge = Judge::new(&original, limits, progress)?;
    let methods = methods(original.failure.kind, took, limits);
    let outcome = minimize(&mut judge, &original, &methods, limits)?;

    // The others go first, so that the result is the newest artifact.
    let others = save_others(options, &mut judge)?;
    let Case { failure, input } = &outcome.case;
    let path = super::artifact_path(options, failure.kind, input);
    save(&path, input)?;
    let error = judge.error.take();
    let runs = judge.progress.runs;
    drop(judge);
    let finding = |case, file| found(case, file, Confirmation::Unchecked);
    let others: Vec<_> = others.iter().map(|(case, file)| finding(case, file)).collect();
    let value = super::value_for_report(options, input);
    let Rate { failures, runs: samples } = outcome.rate;
    Event::Minimized(&Minimized {
        from_len: original.input.len(),
        runs,
        is_finished: outcome.is_finished,
        flaky: outcome.rate.is_flaky().then_some([failures, samples]),
        shrinking: outcome.summary.as_ref(),
        finding: Finding { value, ..found(&outcome.case, &path, outcome.confirmation) },
        others: &others,
    })
    .send();
    error.map_or(Ok(if process::interrupted() { exit::INTERRUPTED } else { exit::OK }), Err)
}

fn found<'a>(case: &'a Case, file: &'a Path, confirmation: Confirmation) -> Finding<'a> {
    let Case { failure, input } = case;
    Finding { failure, input, value: None, file: Some(file), is_new: true, confirmation }
}

/// The methods to try, fastest first, for a failure that took this long to show.
fn methods(kind: Kind, took: Duration, limits: Limits) -> Vec<Method> {
    let longest = limits.time.map(|limit| limit + limit / 8);
    let at_most = |time: Duration| Some(longest.map_or(time, |longest| longest.min(time)));
    let times = match kind {
        Kind::Timeout => vec![at_most(BRIEF), at_most(10 * BRIEF), longest],
        _ => vec![at_most(2 * BRIEF + 10 * took)],
    };
    let mut methods: Vec<_> =
        times.iter().map(|&time| Method { shares_set_up: true, time }).collect();
    methods.dedup();
    methods.extend(methods.last().map(|&last| Method { shares_set_up: false, ..last }));
    methods
}

fn minimize(
    judge: &mut Judge,
    original: &Case,
    methods: &[Method],
    limits: Limits,
) -> Result<Outcome> {
    let is_timeout = original.failure.kind == Kind::Timeout;
    let mut outcome = Outcome {
        case: original.clone(),
        confirmation: Confirmation::Reproduced,
        rate: Rate::default(),
        summary: None,
        is_finished: false,
    };
    for method in methods {
        let search = || search(judge, &original.input, method, limits);
        if let Some((shrunk, summary, rate)) = process::with_more_stack(STACK_MARGIN, search)? {
            outcome.rate = rate;
            judge.replayer = Replayer::new(limits)?;
            let confirmation = if shrunk.input == original.input {
                judge.latest = original.failure.clone();
                Some(Confirmation::Reproduced)
            } else {
                confirm(judge, &shrunk.input, is_timeout, &mut outcome.rate)
            };
            if let Some(confirmation) = confirmation {
                let is_guess = is_timeout && confirmation == Confirmation::Unchecked;
                let failure = if is_guess { &original.failure } else { &judge.latest }.clone();
                let case = Case { failure, input: shrunk.input };
                let is_finished = shrunk.finished;
                return Ok(Outcome { case, confirmation, summary, is_finished, ..outcome });
            }
        }
        if judge.is_cut_short() || judge.progress.is_out_of_time() {
            return Ok(outcome);
        }
    }
    Event::Warning("no smaller input gave the failure reliably, so it was left as it is").send();
    if judge.is_unpinnable(&original.input) {
        Event::Warning(timeline::UNPINNABLE).send();
    }
    Ok(Outcome { is_finished: true, ..outcome })
}

/// Shrinks `input` by one method, unless the failure does not show that way.
fn search(
    judge: &mut Judge,
    input: &[u8],
    method: &Method,
    limits: Limits,
) -> Result<Option<(Shrunk, Option<Summary>, Rate)>> {
    let memory = limits.memory.map(|bytes| bytes + bytes / 32);
    judge.replayer = Replayer::new(Limits { time: method.time, memory, ..limits })?;
    if method.shares_set_up && !judge.replayer.share_set_up() && !process::interrupted() {
        Event::Note("The target's set-up starts threads, so it runs again for every candidate.")
            .send();
    }
    judge.tries = 1;
    let rate = judge.rate(input);
    Ok((rate.failures > 0).then(|| {
        judge.tries = rate.tries();
        let Some(program) = judge.program.take() else {
            return (shrink::shrink(judge, input), None, rate);
        };
        let from_steps = timeline::decode(input).len();
        let (shrunk, summary) = shrink::timeline::shrink(judge, program, from_steps);
        (shrunk, Some(summary), rate)
    }))
}

/// Runs a result in fresh processes under the real limits. `None` if it does not fail there.
fn confirm(
    judge: &mut Judge,
    input: &[u8],
    is_timeout: bool,
    rate: &mut Rate,
) -> Option<Confirmation> {
    if is_timeout && !judge.is_cut_short() {
        Event::Note("Checking that the result runs for the whole time limit.").send();
    }
    if !judge.is_cut_short() {
        let measured = judge.rate(input);
        if measured.failures > 0 {
            *rate = measured;
            return Some(Confirmation::Reproduced);
        }
    }
    judge.is_cut_short().then_some(Confirmation::Unchecked)
}

/// Saves the other failures that were met. A run that only outlasted a short limit is checked first.
fn save_others(options: &Options, judge: &mut Judge) -> Result<Vec<(Case, PathBuf)>> {
    let mut saved = Vec::new();
    for (_, mut case) in std::mem::take(&mut judge.others) {
        if case.failure.kind == Kind::Timeout {
            let limit = options.limits().time;
            if judge.is_cut_short() || limit.is_none_or(|limit| limit > judge.progress.time_left())
            {
                continue;
            }
            Event::Note("Checking whether a slow candidate runs for the whole time limit.").send();
            match Replayer::new(options.limits())?.run(&case.input) {
                Ok(Ending::Failed(failure)) if failure.kind == Kind::Timeout => {
                    case.failure = *failure
                }
                _ => continue,
            }
        }
        let path = super::named_by_contents(options, case.failure.kind.prefix(), &case.input);
        match save(&path, &case.input) {
            Ok(()) => saved.push((case, path)),
            Err(error) => Event::Warning(&error).send(),
        }
    }
    Ok(saved)
}

fn save(path: &Path, input: &[u8]) -> Result<()> {
    files::write(path, input).map_err(|error| {
        let shown = input[..input.len().min(4096)].escape_ascii();
        format!(
            "cannot write {}: {error}\nName another file. The input starts with b\"{shown}\".",
            path.display()
        )
    })
}
