//! A failure as text, in the lines by which ClusterFuzz tells its type and tells it from others.

use crate::common::failure::{Confirmation, Detail, Failure, Frame, Kind};
use crate::common::history;
use crate::process::{frames, places};
use std::fmt::Write;

const SHOWN_BYTES: usize = 256;
const SHOWN_FRAMES: usize = 32;

/// The whole report of a failure.
pub fn report(failure: &Failure) -> String {
    let input = &failure.input.bytes;
    let mut out = describe(failure);
    out.extend(failure.scaling.iter().map(|scaling| format!("NOTE: {scaling}\n")));
    out += match failure.confirmation {
        Confirmation::Reproduced | Confirmation::Unchecked => "",
        Confirmation::Differed => {
            "NOTE: alone in a fresh process, this input failed in another way\n"
        }
        Confirmation::NotReproduced => {
            "NOTE: alone in a fresh process, this input did not reproduce the failure\n"
        }
        Confirmation::Growth => {
            return out + "NOTE: memory grew over many runs; no single input is to blame\n"
        }
    };
    if let Some(runs) = history::parse(input).map(|entries| history::count(&entries)) {
        let _ = writeln!(
            out,
            "NOTE: it needs earlier inputs, so the file holds {runs} for one process"
        );
    }
    // Without a file, the report is the only copy.
    if input.len() <= SHOWN_BYTES || failure.file.is_none() {
        let _ = writeln!(out, "Input: b\"{}\"", input.escape_ascii());
    }
    if let Some(file) = failure.file.as_ref().filter(|_| failure.is_just_saved) {
        let _ = writeln!(out, "Test unit written to {}", file.display());
    }
    out
}

fn describe(failure: &Failure) -> String {
    let location = failure.location.as_ref();
    let at = location.map(|at| format!(" at {}", at.place())).unwrap_or_default();
    let headline = format!("{}{at}: {}", failure.kind().name(), failure.message);
    let (verdict, detail) = match (failure.kind(), failure.detail) {
        // The sanitizer has given its own verdict, and readers leave a summary alone.
        (Kind::Sanitizer | Kind::Leak, _) => {
            return format!("SUMMARY: {headline}\n{}", stack(failure))
        }
        (_, Some(Detail::Time { limit })) => {
            ("timeout", format!(" after {} seconds", limit.as_secs_f64().ceil()))
        }
        (_, Some(Detail::Memory { used, limit })) => {
            ("out-of-memory", format!(" (used: {}Mb; limit: {}Mb)", used >> 20, limit >> 20))
        }
        (_, Some(Detail::Allocation { size })) => ("out-of-memory", format!(" (malloc({size}))")),
        (Kind::Exit, _) => ("fuzz target exited", String::new()),
        _ => ("deadly signal", String::new()),
    };
    // libFuzzer has one verdict for all of these. The other lines are forms that ClusterFuzz knows.
    let mut out = match failure.detail {
        Some(Detail::InvalidAccess { address }) => {
            format!("Received signal 11 SEGV_AT {address:012x}\n")
        }
        _ if failure.kind() == Kind::StackOverflow => {
            "ExceptionCode: SIGSEGV (Stack overflow)\n".to_owned()
        }
        _ => String::new(),
    };
    let pid = std::process::id();
    let _ = writeln!(out, "=={pid}== ERROR: libFuzzer: {verdict}{detail}\n{headline}");
    if let Some(at) = location.filter(|_| failure.kind() == Kind::Panic) {
        // Or two panics in one function would be one. Only 80 characters of this are compared.
        let place = at.place();
        let start = place.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
        let _ = writeln!(out, "panic: {}", &place[start..]);
    }
    out + &stack(failure) + &format!("SUMMARY: libFuzzer: {verdict}\n")
}

fn stack(failure: &Failure) -> String {
    let mut frames: Vec<(usize, Frame)> = frames::own(&failure.addresses).collect();
    if failure.kind() == Kind::StackOverflow {
        // Where in its cycle the stack ran out varies, so the trace starts at a fixed point of it.
        let recursing = places::recursing(&failure.addresses);
        let start = frames.iter().position(|(_, frame)| Some(&frame.function) == recursing.first());
        frames.drain(..start.unwrap_or(0));
    }
    let mut out = String::new();
    for (depth, (address, frame)) in frames.iter().take(SHOWN_FRAMES).enumerate() {
        let function = without_traits(&frame.function);
        let _ = writeln!(out, "    #{depth} {address:#x} in {function} {}", frame.place());
    }
    out
}

/// `<Type as Trait>::method` as `Type::method`, since ClusterFuzz cuts a name at its first space.
fn without_traits(function: &str) -> String {
    let parts = function.strip_prefix('<').and_then(|rest| rest.split_once(" as "));
    match parts.and_then(|(kind, rest)| Some((kind, rest.rsplit_once(">::")?.1))) {
        Some((kind, method)) => format!("{kind}::{method}"),
        None => function.to_owned(),
    }
}
