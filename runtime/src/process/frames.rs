//! Which frames of a stack are the user's. The first address to be looked up costs as much as
//! hundreds of runs.

use crate::common::failure::{Failure, Frame};
use crate::sys::symbols;

/// How the names start of the stateful harness's functions, and of one that shuttle goes through.
const HARNESS: [&str; 3] = ["fuzzpath::", "__sanitizer_fuzzpath_", "tracing::span::Span::in_scope"];
/// How the folders start of the crates that run shuttle's threads.
const SHUTTLE: [&str; 7] = [
    "shuttle-0.",
    "shuttle-engine",
    "shuttle-std",
    "shuttle-schedulers",
    "corosensei",
    "scoped-tls",
    "vendor/shuttle/",
];

/// Where a person should look first.
pub fn location(failure: &Failure) -> Option<Frame> {
    let known = failure.location.clone();
    (known.clone().filter(|at| is_own_file(&at.file)))
        .or_else(|| Some(own(&failure.addresses).next()?.1))
        .or(known)
}

/// Fills in a failure's location and frames.
pub fn name(failure: &mut Failure) {
    failure.location = location(failure);
    if failure.frames.is_empty() {
        failure.frames = list(&failure.addresses);
    }
}

/// The frames at these addresses that are the user's, innermost first, each with its address.
pub fn own(addresses: &[usize]) -> impl Iterator<Item = (usize, Frame)> + '_ {
    addresses.iter().flat_map(|&address| own_at(address).map(move |frame| (address, frame)))
}

/// The same without the addresses.
pub fn list(addresses: &[usize]) -> Vec<Frame> {
    own(addresses).map(|(_, frame)| frame).collect()
}

/// The same for one address, where calls may have been inlined.
pub fn own_at(address: usize) -> impl Iterator<Item = Frame> {
    symbols::resolve(address).into_iter().filter(is_own)
}

/// The same with the frames of shuttle's own types, by which a path shows that it ran under shuttle.
pub fn traced_at(address: usize) -> impl Iterator<Item = Frame> {
    let is_scheduling = |frame: &Frame| {
        ["shuttle-engine", "corosensei"].iter().any(|name| frame.file.contains(name))
    };
    symbols::resolve(address)
        .into_iter()
        .filter(move |frame| is_own(frame) || is_in_shuttle(&frame.file) && !is_scheduling(frame))
}

/// A panic's stack without the frames of its hooks, some of which may be the user's.
pub fn below_hooks(addresses: Vec<usize>) -> Vec<usize> {
    let calls_hook = |&address: &usize| {
        symbols::resolve(address).iter().any(|frame| frame.function.contains("panic_with_hook"))
    };
    let start = addresses.iter().position(calls_hook).unwrap_or(0);
    addresses[start..].to_vec()
}

/// Whether a panic with this stack can be known again by that, and unwound. The checks on `unsafe` code abort
/// at once, a `catch_unwind` lets nothing pass, and shuttle raises all its failures from a few places.
pub fn is_recoverable(addresses: &[usize]) -> bool {
    let frames = addresses.iter().flat_map(|&address| symbols::resolve(address));
    let is_obstacle = |frame: Frame| {
        ["panic_nounwind", "catch_unwind"].iter().any(|name| frame.function.contains(name))
            || is_in_shuttle(&frame.file)
    };
    !frames.take_while(|frame| frame.function != "rust_fuzzer_test_input").any(is_obstacle)
}

pub fn is_in_shuttle(file: &str) -> bool {
    file.match_indices('/')
        .any(|(at, _)| SHUTTLE.iter().any(|start| file[at + 1..].starts_with(start)))
}

/// Whether cargo fetched the file's crate.
pub fn is_in_dependency(file: &str) -> bool {
    ["/registry/src/", "/git/checkouts/", "/vendor/"].iter().any(|part| file.contains(part))
}

/// Whether a file is of the user's crates or their dependencies.
pub fn is_own_file(file: &str) -> bool {
    let is_in_std =
        ["/rustc/", "/rust/deps/", "library/"].iter().any(|start| file.starts_with(start))
            || file.contains("/lib/rustlib/src/rust/");
    !file.is_empty() && !is_in_std && !file.contains("/libfuzzer-sys") && !is_in_shuttle(file)
}

/// Whether a frame is in the user's crates or their dependencies. This runtime has no debug
/// information, and so no files.
pub fn is_own(frame: &Frame) -> bool {
    let name = frame.function.trim_start_matches('<');
    is_own_file(&frame.file)
        && name != "rust_fuzzer_test_input"
        && !HARNESS.iter().any(|start| name.starts_with(start))
}
