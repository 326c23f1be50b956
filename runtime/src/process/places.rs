//! The places that make a failure's identity, from its stacks. Frames come innermost first.

use super::frames::{self, is_in_dependency};
use crate::base::hash::fingerprint;
use crate::base::sorted::sort_by;
use crate::common::failure::{Frame, CALLED_FROM};
use crate::sys::symbols;

/// A function must appear this often near the top of an overflowed stack to count as recursing.
const RECURSION: usize = 3;

/// A closure counts as the function that it is in.
fn function(frame: &Frame) -> &str {
    frame.function.split("::{").next().unwrap_or_default()
}

/// A place in a stack, with the function that called its function. A helper fails for the mistakes of
/// its callers, and each of those is a bug of its own.
pub fn site(at: &Frame, frames: &[Frame]) -> String {
    // `#[track_caller]` puts a panic further out.
    let index =
        frames.iter().position(|frame| frame.line == at.line && frame.file.ends_with(&at.file));
    let frames = &frames[index.unwrap_or(0)..];
    // A function that recurs is taken from its outermost call, or each depth would differ.
    let outermost = frames.iter().rposition(|frame| function(frame) == function(&frames[0]));
    let outer = outermost.map_or(&[][..], |index| &frames[index + 1..]);
    // A dependency's helpers call each other, and the mistake is where the user's code came in.
    let is_deep = outer.first().is_some_and(|caller| is_in_dependency(&caller.file));
    let users = outer.iter().find(|frame| is_deep && !is_in_dependency(&frame.file));
    let mut place = at.place();
    for caller in outer.first().into_iter().chain(users) {
        place = place + CALLED_FROM + function(caller);
        // A helper of the caller's own file can be misused at each call.
        if caller.file == frames[0].file {
            place += &format!(":{}", caller.line);
        }
    }
    place
}

/// Each place once, in order.
pub fn sorted(mut places: Vec<String>) -> Vec<String> {
    sort_by(&mut places, Ord::cmp);
    places.dedup();
    places
}

/// The functions that recur near the top of an overflowed stack. Inputs go round a recursion by
/// different ways, and all of those meet in some function.
pub fn recursing(addresses: &[usize]) -> Vec<String> {
    let all: Vec<Frame> = addresses.iter().flat_map(|&address| symbols::resolve(address)).collect();
    // A function that calls another's closure is in every recursion that uses it.
    let own: Vec<&Frame> = all.iter().filter(|frame| frames::is_own(frame)).collect();
    let calls_closure = |pair: &&[&Frame]| {
        function(pair[0]) != pair[0].function && function(pair[0]) != function(pair[1])
    };
    let combinators: Vec<&str> =
        own.windows(2).filter(calls_closure).map(|pair| function(pair[1])).collect();
    let is_specific =
        |frame: &Frame| !is_in_dependency(&frame.file) && !combinators.contains(&function(frame));
    let among = |is_wanted: &dyn Fn(&Frame) -> bool| {
        let mut names: Vec<String> = all
            .iter()
            .filter(|frame| is_wanted(frame))
            .map(|frame| frame.function.clone())
            .collect();
        sort_by(&mut names, Ord::cmp);
        let repeated = names.chunk_by(|a, b| a == b).filter(|same| same.len() >= RECURSION);
        Some(repeated.map(|same| same[0].clone()).collect::<Vec<_>>())
            .filter(|names| !names.is_empty())
    };
    // So are a dependency's combinators. The code that drops a value is
    // `std`'s, but is named for the value's type.
    among(&|frame| frames::is_own(frame) && is_specific(frame))
        .or_else(|| among(&frames::is_own))
        .or_else(|| {
            among(&|frame| {
                frame.function.starts_with("core::ptr::drop_") && frame.function.contains('<')
            })
        })
        .unwrap_or_default()
}

/// Where a run goes round and round, from samples of its stack: the first line seen of the innermost
/// function that never returns, and the places.
///
/// The places are the lines seen of that function. Samples can miss that an inner function does
/// return, so each whole stack is a place too.
pub fn looping(mut samples: Vec<Vec<Frame>>) -> Option<(Frame, Vec<String>)> {
    samples.retain(|frames| !frames.is_empty());
    let first = samples.first()?;
    let level = |frames: &'_ [Frame], depth: usize| frames.len().checked_sub(depth + 1);
    let all_agree = |depth, agree: fn(&Frame, &Frame) -> bool| {
        let own = level(first, depth).map(|index| &first[index]);
        samples.iter().all(|frames| {
            own.zip(level(frames, depth)).is_some_and(|(own, index)| agree(own, &frames[index]))
        })
    };
    let mut depth = 0;
    while all_agree(depth, |a, b| a == b) && all_agree(depth + 1, |a, b| a.function == b.function) {
        depth += 1;
    }
    let (mut lines, mut places) = (Vec::new(), Vec::new());
    for frames in &samples {
        let outer = &frames[level(frames, depth)?..];
        // Code that the optimizer has merged has no line, and may belong to any loop.
        if outer[0].line != 0 {
            let whole: Vec<_> = frames.iter().map(|frame| (&frame.file, frame.line)).collect();
            places.push(site(&Frame { column: 0, ..outer[0].clone() }, outer));
            places.push(format!("stack {:016x}", fingerprint(&whole)));
            lines.push(&outer[0]);
        }
    }
    let outer = &first[level(first, depth)?..];
    // The optimizer leaves a few instructions in a loop that it says are from lines before it.
    let is_stray =
        |frame: &Frame| 6 * lines.iter().filter(|it| it.line == frame.line).count() < lines.len();
    let at = lines
        .iter()
        .copied()
        .min_by_key(|frame| (is_stray(frame), frame.line))
        .unwrap_or(&outer[0]);
    if places.is_empty() {
        places.push(site(at, outer));
    }
    Some((at.clone(), sorted(places)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Frames from `function:line`, outermost first. A function that starts with `dep` is a dependency's.
    fn stack(text: &str) -> Vec<Frame> {
        let frame = |word: &str| {
            let (function, line) = word.rsplit_once(':').unwrap();
            let file = if function.starts_with("dep") { "/registry/src/d.rs" } else { "a.rs" };
            Frame {
                function: function.into(),
                file: file.into(),
                line: line.parse().unwrap(),
                column: 1,
            }
        };
        text.split(' ').rev().map(frame).collect()
    }

    fn site_of(text: &str) -> String {
        site(&stack(text)[0], &stack(text))
    }

    #[test]
    fn a_site_tells_callers_apart_but_not_depths_closures_or_outer_paths() {
        assert_ne!(site_of("main:1 byte:9"), site_of("main:2 byte:9"));
        assert_ne!(site_of("main:1 header:2 byte:9"), site_of("main:1 footer:3 byte:9"));
        assert_ne!(
            site_of("header:2 dep_get:5 dep_fail:9"),
            site_of("footer:3 dep_get:5 dep_fail:9")
        );
        for same in [
            "main:1 parse:2 value:4 list:6 value:9",
            "other:7 parse:2 value:9",
            "parse:2 value:5 value::{{closure}}:9",
        ] {
            assert_eq!(site_of(same), "a.rs:9:1 < parse:2");
        }
    }

    #[test]
    fn a_loop_is_in_the_function_that_never_returns() {
        let hang =
            |samples: &[&str]| looping(samples.iter().map(|text| stack(text)).collect()).unwrap();
        let meet = |a: &[&str], b: &[&str]| hang(a).1.iter().any(|place| hang(b).1.contains(place));
        let one = ["main:1 f:11 help:30", "main:1 f:10", "main:1 f:11 help:31"];
        assert_eq!(hang(&one).0.line, 10);
        assert!(meet(&one, &["main:1 f:11 help:30", "main:1 f:11 help:32"]));
        assert!(meet(&one, &["start:2 main:1 f:10", "start:2 main:1 f:12"]));
        assert!(!meet(&one, &["main:1 f:21 help:30", "main:1 f:20"]));
    }
}
