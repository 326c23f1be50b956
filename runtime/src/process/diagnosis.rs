//! Makes a failure of a worker's death, and finds its place. Addresses are looked up only when
//! they are needed, since the first costs as much as hundreds of runs.

use super::sanitizer_report::Report;
use crate::base::sorted::sort_by;
use crate::common::failure::{Confirmation, Detail, Failure, Frame, Identity, Input, Kind};
use crate::sys::last_words::{Cause, LastWords};
use crate::sys::platform::{process, ExitStatus};
use crate::sys::symbols;
use std::sync::atomic::Ordering::Relaxed;

/// A function must appear this often near the top of an overflowed stack to count as recursing.
const RECURSION: usize = 3;

/// How the names start of the stateful harness's functions, and of those that run shuttle's threads.
const TIMELINE_FRAMES: [&str; 4] =
    ["fuzzpath::", "__sanitizer_fuzzpath_", "shuttle_engine::", "corosensei::"];

/// Combines a worker's last words with what its parent saw.
pub fn diagnose(
    words: &LastWords,
    cause: Cause,
    status: ExitStatus,
    breach: Option<Detail>,
) -> Failure {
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
        (_, Cause::Panic, _) => (Kind::Panic, words.message.get()),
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
    let panic_location = (kind == Kind::Panic).then(|| Frame {
        function: String::new(),
        file: words.file.get(),
        line: number as u32,
        column: words.column.load(Relaxed) as u32,
    });
    let addresses = match cause {
        Cause::Unknown => Vec::new(),
        // A leak is found after its run. What matters is where the memory was allocated.
        Cause::Leak => report.stacks().into_iter().next().unwrap_or_default(),
        _ => words.frames(),
    };
    let mut failure = Failure {
        identity: Identity { kind, place: String::new() },
        message,
        detail,
        addresses,
        location: panic_location,
        frames: Vec::new(),
        output: String::new(),
        sanitizer_report,
        input: Input::default(),
        file: None,
        is_just_saved: false,
        confirmation: Confirmation::Unchecked,
    };
    failure.identity.place = place(&failure);
    failure
}

/// What tells a failure from others of its kind.
fn place(failure: &Failure) -> String {
    let location = || location(failure).map(|at| at.place()).unwrap_or_default();
    let message = &failure.message;
    match failure.kind() {
        // Where a run happened to be when it was stopped says little.
        _ if failure.was_stopped() => String::new(),
        Kind::StackOverflow => recursing_functions(failure).join(" "),
        Kind::Sanitizer if message.ends_with("data race") => {
            format!("{message} {}", racing_places(failure).join(" "))
        }
        // These messages are names, with no values in them.
        Kind::Signal | Kind::Sanitizer => format!("{message} {}", location()),
        _ => location(),
    }
}

/// Either of the two accesses may be the one that comes second, so they are sorted.
fn racing_places(failure: &Failure) -> Vec<String> {
    let stacks = Report(&failure.sanitizer_report).stacks();
    let place = |stack: &Vec<usize>| Some(own_frames(stack).next()?.1.place());
    let mut places: Vec<String> = stacks.iter().take(2).filter_map(place).collect();
    sort_by(&mut places, Ord::cmp);
    places
}

/// The functions that recur near the top of the stack, sorted.
pub fn recursing_functions(failure: &Failure) -> Vec<String> {
    let mut names: Vec<String> = own_frames(&failure.addresses).map(|it| it.1.function).collect();
    sort_by(&mut names, Ord::cmp);
    let repeated = names.chunk_by(|a, b| a == b).filter(|same| same.len() >= RECURSION);
    repeated.map(|same| same[0].clone()).collect()
}

/// Where a person should look first.
pub fn location(failure: &Failure) -> Option<Frame> {
    let known = failure.location.clone();
    (known.clone().filter(|at| !is_in_std(&at.file)))
        .or_else(|| Some(own_frames(&failure.addresses).next()?.1))
        .or(known)
}

/// Fills in a failure's location and frames.
pub fn name_frames(failure: &mut Failure) {
    failure.location = location(failure);
    failure.frames = own_frames(&failure.addresses).map(|(_, frame)| frame).collect();
}

/// The frames at these addresses that are the user's, innermost first, each with its address.
pub fn own_frames(addresses: &[usize]) -> impl Iterator<Item = (usize, Frame)> + '_ {
    addresses.iter().flat_map(|&address| own_frames_at(address).map(move |frame| (address, frame)))
}

/// The same for one address, where calls may have been inlined.
pub fn own_frames_at(address: usize) -> impl Iterator<Item = Frame> {
    symbols::resolve(address).into_iter().filter(is_own)
}

fn is_in_std(file: &str) -> bool {
    ["/rustc/", "/rust/deps/", "library/"].iter().any(|start| file.starts_with(start))
        || file.contains("/lib/rustlib/src/rust/")
}

/// Whether a frame is in the user's crates or their dependencies. This runtime has no debug
/// information, and so no files.
fn is_own(frame: &Frame) -> bool {
    let is_harness =
        frame.function == "rust_fuzzer_test_input" || frame.file.contains("/libfuzzer-sys");
    let name = frame.function.trim_start_matches('<');
    let is_timeline = TIMELINE_FRAMES.iter().any(|start| name.starts_with(start));
    !frame.file.is_empty() && !is_in_std(&frame.file) && !is_harness && !is_timeline
}
