//! Shuttle raises every deadlock and every endless execution from one line of its own. These are placed
//! where the user's threads were.

use super::{frames, places};
use crate::common::failure::{Failure, Frame};
use crate::sys::symbols;

/// While this is set, shuttle puts each blocked thread's backtrace in its message, and the harness
/// takes backtraces of threads that go on and on. That is too slow for a search.
pub const BACKTRACES: &str = "SHUTTLE_CAPTURE_BACKTRACE";

/// The place of such a failure without those.
const SOMEWHERE: &str = "in shuttle";

/// Whether a run with [`BACKTRACES`] would say where a failure is.
pub fn needs_backtraces(failure: &Failure) -> bool {
    failure.identity.places.iter().any(|place| place.starts_with(SOMEWHERE))
}

/// The places of a panic, if it is one of these. It gets the threads' frames, too.
pub fn locate(failure: &mut Failure, samples: &[Vec<usize>]) -> Option<Vec<String>> {
    failure.location.as_ref().filter(|at| frames::is_in_shuttle(&at.file))?;
    let is_deadlock = failure.message.starts_with("deadlock! blocked tasks");
    let stacks = match is_deadlock {
        true => blocked_threads(&mut failure.message),
        false if failure.message.starts_with("exceeded max_steps") => {
            samples.iter().map(|it| frames::list(it)).collect()
        }
        false => return None,
    };
    let stacks: Vec<&Vec<Frame>> = stacks.iter().filter(|frames| !frames.is_empty()).collect();
    let Some(first) = stacks.first() else {
        return Some(vec![format!(
            "{SOMEWHERE}: {}",
            if is_deadlock { "deadlock" } else { "steps" }
        )]);
    };
    let sites =
        places::sorted(stacks.iter().map(|frames| places::site(&frames[0], frames)).collect());
    failure.location = Some(first[0].clone());
    if !is_deadlock {
        failure.frames = first.to_vec();
        return Some(sites);
    }
    for frames in &stacks {
        failure.message += &format!("\na thread waits at {}", frames[0].place());
    }
    failure.frames = stacks.iter().map(|frames| frames[0].clone()).collect();
    // Two deadlocks can have a thread in common, so all must match.
    Some(vec![sites.join(" and ")])
}

/// Takes the backtraces out of the message. Threads that only wait for others to end are left out.
fn blocked_threads(message: &mut String) -> Vec<Vec<Frame>> {
    let mut stacks: Vec<Vec<Frame>> =
        message.split("\nBacktrace:").skip(1).map(symbols::parse).collect();
    *message = message
        .lines()
        .filter(|line| !line.starts_with(' ') && !line.starts_with("Backtrace:"))
        .collect();
    let is_joining = |frames: &Vec<Frame>| {
        frames.iter().any(|frame| {
            frame.function.contains("JoinHandle") && frames::is_in_shuttle(&frame.file)
        })
    };
    if !stacks.iter().all(is_joining) {
        stacks.retain(|frames| !is_joining(frames));
    }
    for frames in &mut stacks {
        frames.retain(frames::is_own);
        for frame in frames {
            // `std` has shortened it.
            frame.file = std::path::absolute(&frame.file)
                .map_or(frame.file.clone(), |file| file.display().to_string());
        }
    }
    stacks
}
