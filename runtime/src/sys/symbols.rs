//! Turns addresses into functions, files and lines.
//!
//! `std` holds a full symbolizer, but offers it only for the current stack. Compiling another would
//! double a user's first build. So the linker wraps the one call by which `std` learns a frame's
//! address, and we answer it with the address that we want to know about. Workers are forks, so
//! their addresses are ours.

use super::modules;
use crate::base::sorted::SortedMap;
use crate::common::failure::Frame;
use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::ffi::c_void;

thread_local! {
    /// While set, the address to give for the next frame. Zero resolves to nothing.
    static ANSWER: Cell<Option<usize>> = const { Cell::new(None) };
    static KNOWN: RefCell<SortedMap<usize, Vec<Frame>>> = RefCell::default();
}

#[no_mangle]
unsafe extern "C" fn __wrap__Unwind_GetIP(frame: *mut c_void) -> usize {
    extern "C" {
        fn __real__Unwind_GetIP(frame: *mut c_void) -> usize;
    }
    if let Some(address) = ANSWER.get() {
        ANSWER.set(Some(0));
        return address;
    }
    // SAFETY: the caller's argument passes through unchanged.
    unsafe { __real__Unwind_GetIP(frame) }
}

/// The frames at a return address, innermost first: several where calls were inlined, and none in
/// shared libraries that have no coverage.
pub fn resolve(address: usize) -> Vec<Frame> {
    if !modules::is_instrumented(address) {
        return Vec::new();
    }
    KNOWN.with_borrow_mut(|known| known.entry(address, || look_up(address)).clone())
}

fn look_up(address: usize) -> Vec<Frame> {
    ANSWER.set(Some(address));
    let backtrace = Backtrace::force_capture();
    ANSWER.set(None);
    parse(&format!("{backtrace:#}"))
}

/// Reads a printed backtrace: `0: 0x55 - function` or `0: function`, then perhaps a line with
/// `at file:line:column`.
pub fn parse(backtrace: &str) -> Vec<Frame> {
    let mut frames: Vec<Frame> = Vec::new();
    for line in backtrace.lines().map(str::trim_start) {
        if let (Some(mut place), Some(frame)) = (line.strip_prefix("at "), frames.last_mut()) {
            for _ in 0..2 {
                let Some((rest, Ok(number))) =
                    place.rsplit_once(':').map(|(rest, last)| (rest, last.parse()))
                else {
                    break;
                };
                (frame.column, frame.line, place) = (frame.line, number, rest);
            }
            frame.file = place.to_owned();
        } else if let Some((_, function)) = line
            .split_once(" - ")
            .or(line.split_once(": "))
            .filter(|(_, name)| *name != "<unknown>")
        {
            frames.push(Frame { function: without_hashes(function), ..Frame::default() });
        }
    }
    frames
}

/// Drops the `::h0123…` and `[0123…]` that tell versions of a crate apart.
fn without_hashes(name: &str) -> String {
    let is_hash = |text: &str| {
        (12..=16).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let mut rest =
        name.rsplit_once("::h").filter(|(_, hash)| is_hash(hash)).map_or(name, |(name, _)| name);
    let mut plain = String::new();
    while let Some((before, after)) = rest.split_once('[') {
        plain += before;
        rest = match after.split_once(']') {
            Some((hash, after)) if is_hash(hash) => after,
            _ => {
                plain.push('[');
                after
            }
        };
    }
    plain + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlined_frames_are_read_without_their_hashes() {
        let frames = parse(
            "   0:  0x55 - <[u8] as core[c1f1a4ba060b9bfa]::Eq>::eq\n      at /a b/c:d.rs:17:9\n\
                1:  0x55 - demo::run::h4e5c376eee8f10eb\n      at /run.rs:3\n\
                2:   0x0 - <unknown>\n",
        );
        let read: Vec<_> =
            frames.iter().map(|f| (&*f.function, &*f.file, f.line, f.column)).collect();
        assert_eq!(
            read,
            [("<[u8] as core::Eq>::eq", "/a b/c:d.rs", 17, 9), ("demo::run", "/run.rs", 3, 0)]
        );
    }
}
