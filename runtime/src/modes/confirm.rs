//! Runs a failure's input again in a fresh process, with the earlier inputs that it needs.

use super::context::Context;
use super::files;
use crate::base::Result;
use crate::common::failure::{Confirmation, Failure};
use crate::common::history::{self, Entry};
use crate::executor::{Forked, Halt, Observation, Observe, Outcome};
use crate::process::monitor::Output;
use crate::shrink::history::{attempt, shorten, Stopped, Trial};
use crate::sys::slot::MAX_INPUT;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long a history is sought and shortened, unless a set-up is so slow that this is few trials.
const PATIENCE: Duration = Duration::from_secs(10);
const LEAST_TRIALS: u32 = 30;
/// An input that fails alone in one of so many runs needs luck, and no history.
const LONE_TRIES: usize = 20;
/// A history must fail so many times in a row.
const PROOFS: usize = 3;

/// What a process ran before the input that failed, as far as that is known.
#[derive(Default)]
pub struct Past {
    /// Inputs that it ran at some time, and that differ in what they do.
    pub notable: Vec<Vec<u8>>,
    /// Those just before, in order.
    pub recent: Vec<Vec<u8>>,
    pub runs: u64,
}

/// Runs a failure's input alone, and notes what came of that. Workers need `tend` in the meantime.
pub fn alone(context: &Context, failure: &mut Failure, tend: &mut dyn FnMut()) -> Result<()> {
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    let ran = run(&mut executor, &[Entry::once(&failure.input.bytes)], tend);
    let is_small = |limit| executor.monitor.peak_bytes < limit / 2;
    failure.confirmation = match ran {
        Ok(Outcome::Failed(alone)) if alone.is_same_as(failure) => {
            // This one's output is that of the failing run and no other.
            *failure = Failure { input: std::mem::take(&mut failure.input), ..*alone };
            Confirmation::Reproduced
        }
        Ok(Outcome::Failed(_)) => Confirmation::Differed,
        Ok(_) if failure.memory_limit().is_some_and(is_small) => Confirmation::Growth,
        Ok(_) => Confirmation::NotReproduced,
        Err(_) => Confirmation::Unchecked,
    };
    Ok(())
}

/// What comes of an input alone. Workers need `tend` in the meantime.
pub fn outcome_alone(
    context: &Context,
    input: &[u8],
    tend: &mut dyn FnMut(),
) -> Result<Result<Outcome, Halt>> {
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    Ok(run(&mut executor, &[Entry::once(input)], tend))
}

/// The failure of an input that a search has not run, if it would have met one. A hunted target passes over
/// its preconditions only after a process's first run, which in a search is that of the empty input.
pub fn as_in_a_search(
    context: &Context,
    input: &[u8],
    tend: &mut dyn FnMut(),
) -> Result<Option<Failure>> {
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    let mut failure_of = |entries: &[Entry]| match run(&mut executor, entries, tend) {
        Ok(Outcome::Failed(failure)) => Some(*failure),
        _ => None,
    };
    let entries = [Entry::once(&[]), Entry::once(input)];
    let failure = failure_of(&entries).and_then(|_| failure_of(&entries[1..]));
    Ok(failure.map(|it| Failure { confirmation: Confirmation::Reproduced, ..it }))
}

/// Puts in a failure's place what its input gives alone, where more is observed than in a search.
pub fn look_closer(context: &Context, failure: &mut Failure) {
    if let Ok(Ok(Outcome::Failed(again))) = outcome_alone(context, &failure.input.bytes, &mut || {})
    {
        *failure = *again;
    }
}

fn run(executor: &mut Forked, entries: &[Entry], tend: &mut dyn FnMut()) -> Result<Outcome, Halt> {
    executor.run_afresh(
        &mut history::runs(entries),
        &Observe::default(),
        &mut Observation::default(),
        &mut |_| tend(),
    )
}

/// A failure that has been run alone and described, with a better input if there is one: pinned, or with the
/// part of its `past` that it needs.
pub fn improved(
    context: &Context,
    failure: &Failure,
    past: Option<Past>,
    tend: &mut dyn FnMut(),
) -> Option<Failure> {
    if failure.confirmation == Confirmation::Reproduced {
        return pin(context, failure, tend);
    }
    let mut found = with_history(context, failure, &past?, tend)?;
    context.describe(&mut found);
    Some(found)
}

/// A timeline as it ran, if that fails in the same way. Open steps would mean something else once
/// the target's weights change.
fn pin(context: &Context, failure: &Failure, tend: &mut dyn FnMut()) -> Option<Failure> {
    // A run that was stopped at a limit would, without its later steps, only just reach it.
    let timeline = failure.input.timeline().filter(|_| !failure.was_stopped())?;
    let mut pinned = failure.clone();
    pinned.input.bytes.clone_from(&timeline.pinned);
    if timeline.pinned != failure.input.bytes {
        alone(context, &mut pinned, tend).ok()?;
    }
    match pinned.confirmation {
        Confirmation::Reproduced => return Some(pinned),
        Confirmation::Unchecked => {}
        _ => context.warn_of_unpinnable(),
    }
    None
}

/// For a failure that did not come back alone: the same with the shortest history that gives it.
fn with_history(
    context: &Context,
    failure: &Failure,
    past: &Past,
    tend: &mut dyn FnMut(),
) -> Option<Failure> {
    if !matches!(failure.confirmation, Confirmation::NotReproduced | Confirmation::Differed)
        || past.runs < 2
    {
        return None;
    }
    let mut executor = Forked::new(context.options.limits(), Output::Capture).ok()?;
    executor.monitor.settings.seeks_every_leak = true;
    let mut fails = |entries: &[Entry]| match run(&mut executor, entries, tend) {
        Ok(Outcome::Failed(again)) if again.is_same_as(failure) => {
            Ok(Some((*again, executor.begun())))
        }
        Ok(_) => Ok(None),
        Err(_) => Err(Stopped),
    };

    let (last, started) = (Entry::once(&failure.input.bytes), Instant::now());
    let mut tries = 0;
    while tries == 0 || tries < LONE_TRIES && started.elapsed() < PATIENCE / 10 {
        fails(&[last]).ok()?.is_none().then_some(())?;
        tries += 1;
    }
    let patience = PATIENCE.max(started.elapsed() / tries as u32 * LEAST_TRIALS).min(6 * PATIENCE);
    let trial: &mut Trial = &mut |entries| match started.elapsed() < patience {
        true => Ok(fails(entries)?.map(|(_, runs)| runs)),
        false => Err(Stopped),
    };
    let mut best = Vec::new();
    candidates(past, last)
        .find_map(|candidate| {
            attempt(&mut best, &candidate, trial)
                .ok()
                .map_or(Some(false), |fails| fails.then_some(true))
        })?
        .then_some(())?;
    // What there is by then is still worth having.
    let _ = shorten(&mut best, trial);

    let mut proof = None;
    for _ in 0..PROOFS {
        proof = Some(fails(&best).ok()??.0);
    }
    let (input, confirmation) = (history::encode(&best).into(), Confirmation::Reproduced);
    proof.map(|proof| Failure { input, confirmation, ..proof })
}

/// The same, for a file that failed after these others.
pub fn after_files(
    context: &Context,
    failure: &Failure,
    earlier: &mut dyn DoubleEndedIterator<Item = &PathBuf>,
) -> Option<Failure> {
    let mut recent = read_some(&mut earlier.rev());
    recent.reverse();
    with_history(
        context,
        failure,
        &Past { runs: recent.len() as u64 + 1, recent, notable: Vec::new() },
        &mut || {},
    )
}

/// The inputs of the first files, as far as they are sure to fit in a history.
pub fn read_some(files: &mut dyn Iterator<Item = &PathBuf>) -> Vec<Vec<u8>> {
    let mut room = MAX_INPUT / 2;
    let inputs = files
        .filter_map(|file| files::read(file).ok())
        .filter(|input| history::parse(input).is_none());
    inputs
        .take_while(|input| room.checked_sub(input.len() + 8).map(|left| room = left).is_some())
        .collect()
}

/// The recent inputs, then the notable ones before them, then all ever more often, for a state that
/// builds up.
fn candidates<'a>(past: &'a Past, last: Entry<'a>) -> impl Iterator<Item = Vec<Entry<'a>>> {
    let recent: Vec<Entry> =
        past.recent.iter().map(|input| Entry::once(input)).chain([last]).collect();
    let size = |entry: &Entry| entry.input.len() + size_of::<u64>();
    // A history is one file.
    let mut room = (MAX_INPUT - 64).saturating_sub(recent.iter().map(size).sum());
    let fits = |entry: &Entry| room.checked_sub(size(entry)).map(|left| room = left).is_some();
    let notable = past.notable.iter().map(|input| Entry::once(input)).filter(fits);
    let all: Vec<Entry> = notable.chain(recent.iter().copied()).collect();
    let (len, runs) = (all.len() as u64, past.runs);
    let next =
        move |&times: &u32| times.checked_mul(8).filter(|_| u64::from(times) * len < 8 * runs);
    let repeated = std::iter::successors(Some(1), next);
    std::iter::once(recent).chain(
        repeated.map(move |times| all.iter().map(|entry| Entry { times, ..*entry }).collect()),
    )
}
