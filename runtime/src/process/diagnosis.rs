//! Makes a failure of a worker's death, and finds its place.

use super::sanitizer_report::Report;
use super::{frames, places, shuttle};
use crate::common::failure::{Confirmation, Detail, Failure, Frame, Identity, Input, Kind, LABEL};
use crate::sys::last_words::{Cause, LastWords};
use crate::sys::platform::{process, ExitStatus};
use crate::sys::recovery;
use crate::sys::stack::SAMPLES;
use std::sync::atomic::Ordering::Relaxed;

/// How the place starts of a panic that is known only by its addresses.
const UNNAMED: &str = "unnamed ";

/// Combines a worker's last words with what its parent saw. One that `is_hasty` may leave a panic for [`finish`].
pub fn diagnose(
    words: &LastWords,
    status: ExitStatus,
    breach: Option<Detail>,
    is_hasty: bool,
) -> Failure {
    let cause = words.cause();
    let (number, sanitizer_report) = (words.number.load(Relaxed), words.report.get());
    let report = Report(&sanitizer_report);
    let (kind, message) = match (breach, cause, status) {
        (Some(Detail::Time { limit }), ..) => {
            (Kind::Timeout, format!("one input ran for more than {} s", limit.as_secs_f64()))
        }
        (Some(Detail::Memory { used, limit }), ..) => {
            let (used, limit) = (used.div_ceil(1 << 20), limit >> 20);
            (Kind::OutOfMemory, format!("{used} MiB in use, over the limit of {limit} MiB"))
        }
        (_, Cause::Panic | Cause::OwnPanic, _) => (Kind::Panic, words.message.get()),
        (_, Cause::StackOverflow, _) => (Kind::StackOverflow, "the stack ran out".to_owned()),
        (_, Cause::Signal, _) => (Kind::Signal, process::describe_signal(number as i32)),
        (_, Cause::Allocation, _) => {
            (Kind::OutOfMemory, format!("a single allocation of {number} bytes is over the limit"))
        }
        (_, Cause::Sanitizer, _) => (Kind::Sanitizer, report.verdict()),
        (_, Cause::Leak, _) => (Kind::Leak, report.leaked()),
        (_, _, ExitStatus::Signalled { signal }) => {
            (Kind::Signal, process::describe_signal(signal))
        }
        (_, _, ExitStatus::Exited { code }) => {
            (Kind::Exit, format!("the target exited with status {code}"))
        }
    };
    let detail = breach.or(match cause {
        Cause::Allocation => Some(Detail::Allocation { size: number }),
        Cause::Signal if process::is_invalid_access(number as i32) => {
            Some(Detail::InvalidAccess { address: words.address.load(Relaxed) })
        }
        _ => None,
    });
    let file = Some(words.file.get()).filter(|file| kind == Kind::Panic && !file.is_empty());
    let panic_location = file.map(|file| Frame {
        function: String::new(),
        file,
        line: number as u32,
        column: words.column.load(Relaxed) as u32,
    });
    let samples = words.samples.stacks();
    let is_own = |at: &Frame| frames::is_own_file(&at.file);
    let is_unnamed =
        is_hasty && cause == Cause::Panic && panic_location.as_ref().is_some_and(is_own);
    let addresses = match cause {
        _ if breach.is_some() => samples.first().cloned().unwrap_or_default(),
        Cause::Unknown => Vec::new(),
        Cause::Panic if !is_unnamed => frames::below_hooks(words.stack.addresses()),
        // A leak is found after its run. What matters is where the memory was allocated.
        Cause::Leak => report.stacks().into_iter().next().unwrap_or_default(),
        _ => words.stack.addresses(),
    };
    let mut failure = Failure {
        identity: Identity { kind, was_stopped: breach.is_some(), places: Vec::new() },
        message,
        detail,
        scaling: None,
        addresses,
        location: panic_location,
        frames: Vec::new(),
        output: String::new(),
        sanitizer_report,
        input: Input::default(),
        history: Vec::new(),
        file: None,
        is_just_saved: false,
        confirmation: Confirmation::Unchecked,
        is_from_twin: false,
    };
    failure.identity.places =
        if is_unnamed { vec![unnamed(&failure)] } else { locate(&mut failure, &samples) };
    failure
}

/// A place that takes no symbols to find, which make a process slower to fork. Two panics that share it are one failure,
/// and two that do not may be.
fn unnamed(failure: &Failure) -> String {
    const ENTRY_BYTES: usize = 4096;
    let (addresses, entry) = (&failure.addresses, recovery::boundary().unwrap_or(0));
    let ends = (0..addresses.len()).map(|at| (addresses[at].wrapping_sub(entry), at));
    let len = ends.min().filter(|it| it.0 < ENTRY_BYTES).map_or(addresses.len(), |it| it.1);
    format!("{UNNAMED}{:?} {:x?}", (&failure.location, failure.label()), &addresses[..len])
}

/// Gives a hasty diagnosis its true identity.
pub fn finish(failure: &mut Failure) {
    if failure.identity.places.iter().any(|place| place.starts_with(UNNAMED)) {
        failure.addresses = frames::below_hooks(std::mem::take(&mut failure.addresses));
        failure.identity.places = locate(failure, &[]);
    }
}

/// What tells a failure from others of its kind. Its location is set where the stack does not give it.
fn locate(failure: &mut Failure, samples: &[Vec<usize>]) -> Vec<String> {
    if failure.was_stopped() {
        // A run that ended while it was sampled was in no loop. Memory may have grown over many.
        let samples = samples.iter().filter(|_| samples.len() == SAMPLES);
        let found = places::looping(samples.map(|stack| frames::list(stack)).collect());
        let (location, places) = found.unzip();
        failure.location = location;
        return places.unwrap_or_default();
    }
    if let Some(places) = shuttle::locate(failure, samples) {
        return places;
    }
    let (location, frames) = (frames::location(failure), frames::list(&failure.addresses));
    let site = location.map(|at| places::site(&at, &frames)).unwrap_or_default();
    let message = &failure.message;
    match failure.kind() {
        Kind::StackOverflow => match places::recursing(&failure.addresses) {
            recursing if recursing.is_empty() => vec![site],
            recursing => {
                if frames.is_empty() {
                    failure.message += &format!(" in {}", recursing[0]);
                }
                recursing
            }
        },
        Kind::Sanitizer if message.ends_with("data race") => {
            vec![format!("{message} {}", racing_places(failure).join(" "))]
        }
        // These messages are names, with no values in them.
        Kind::Signal | Kind::Sanitizer => vec![format!("{message} {site}")],
        Kind::Panic => {
            vec![failure.label().map_or(site.clone(), |label| format!("{LABEL}{label}] {site}"))]
        }
        _ => vec![site],
    }
}

/// Either of the two accesses may be the one that comes second, so they are sorted.
fn racing_places(failure: &Failure) -> Vec<String> {
    let stacks = Report(&failure.sanitizer_report).stacks();
    let place = |stack: &Vec<usize>| Some(frames::own(stack).next()?.1.place());
    let mut places: Vec<String> = stacks.iter().take(2).filter_map(place).collect();
    crate::base::sorted::sort_by(&mut places, Ord::cmp);
    places
}
