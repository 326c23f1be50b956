//! Saves, confirms and reports an input that failed.

use crate::base::Result;
use crate::common::events::Event;
use crate::common::failure::{Confirmation, Failure};
use crate::executor::{Forked, Observation, Observe, Outcome};
use crate::input::steps::UNPINNABLE;
use crate::modes::artifacts;
use crate::modes::context::Context;
use crate::process::monitor::Output;
use std::path::Path;
use std::time::Duration;

/// Reports the failure that ended a search, and gives the exit code.
pub fn fatal(context: &Context, failure: Failure) -> Result<i32> {
    let code = failure.kind().exit_code();
    context.send(Event::Found { failure: save_and_confirm(context, failure, &mut || {})? });
    Ok(code)
}

/// Reports a failure that the search goes on after, unless it is no better than an `earlier` one
/// with its identity. The workers need `tend` in the meantime.
pub fn survived(
    context: &Context,
    mut failure: Failure,
    earlier: Option<Confirmation>,
    tend: &mut dyn FnMut(),
) -> Result<Confirmation> {
    if let Some(earlier) = earlier {
        confirm(context, &mut failure, tend)?;
        let now = failure.confirmation;
        let is_first_input = earlier == Confirmation::Growth && now == Confirmation::NotReproduced;
        if now != Confirmation::Reproduced && !is_first_input {
            return Ok(earlier);
        }
    }
    let failure = save_and_confirm(context, failure, tend)?;
    let confirmation = failure.confirmation;
    context.send(Event::Survived { failure });
    Ok(confirmation)
}

/// Saves the input, before anything else can go wrong, and then runs it alone if it has not been.
fn save_and_confirm(
    context: &Context,
    mut failure: Failure,
    tend: &mut dyn FnMut(),
) -> Result<Failure> {
    let (options, kind) = (&context.options, failure.kind());
    let mut path = artifacts::path(options, kind, &failure.input.bytes);
    let existed = path.exists();
    let saved = save(&path, &failure.input.bytes);
    if let Err(error) = &saved {
        let path = path.display();
        context.reporter.warn(&format!("cannot save the failing input as {path}: {error}"));
    }
    if failure.confirmation == Confirmation::Unchecked {
        confirm(context, &mut failure, tend)?;
    }
    let is_growth = failure.confirmation == Confirmation::Growth;
    if is_growth && !existed {
        let _ = std::fs::remove_file(&path);
    }
    failure.input.meaning = context.meaning(&failure.input.bytes);
    let is_ours_to_pin = failure.confirmation == Confirmation::Reproduced && !existed;
    if let Some(pinned) = is_ours_to_pin.then(|| pin(context, &failure, tend)).flatten() {
        let new_path = artifacts::path(options, kind, &pinned);
        if save(&new_path, &pinned).is_ok() {
            if new_path != path {
                let _ = std::fs::remove_file(&path);
            }
            (path, failure.input.bytes) = (new_path, pinned);
        }
    }
    let file = (saved.is_ok() && !is_growth).then_some(path);
    Ok(context.named(Failure { file, is_just_saved: true, ..failure }))
}

/// A timeline as it ran, if that fails in the same way. Open steps would mean something else once
/// the target's weights change.
fn pin(context: &Context, failure: &Failure, tend: &mut dyn FnMut()) -> Option<Vec<u8>> {
    // A run that was stopped at a limit would, without its later steps, only just reach it.
    let timeline = failure.input.timeline().filter(|_| !failure.was_stopped())?;
    let mut pinned = Failure { input: timeline.pinned.clone().into(), ..failure.clone() };
    if timeline.pinned != failure.input.bytes {
        confirm(context, &mut pinned, tend).ok()?;
    }
    match pinned.confirmation {
        Confirmation::Reproduced => return Some(pinned.input.bytes),
        Confirmation::Unchecked => {}
        _ => context.reporter.warn(UNPINNABLE),
    }
    None
}

/// The folder may have been removed since the start, or be on a disk that refused it then.
fn save(path: &Path, input: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    artifacts::write(path, input)
}

/// Runs a failure's input alone in a fresh process, and notes what came of that.
fn confirm(context: &Context, failure: &mut Failure, tend: &mut dyn FnMut()) -> Result<()> {
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    let (input, seen) =
        (&mut std::iter::once(&failure.input.bytes[..]), &mut Observation::default());
    let ran = executor.run_afresh(input, &Observe::default(), seen, tend);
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

/// A search that seems frozen is just when people press Ctrl-C.
pub fn slow(context: &Context, stalled: Duration, input: &[u8]) {
    let path = artifacts::named_by_contents(&context.options, "slow-unit-", input);
    let fate = match save(&path, input) {
        Ok(()) => format!("saved as {}", path.display()),
        Err(error) => format!("not saved ({error}): b\"{}\"", input.escape_ascii()),
    };
    let seconds = stalled.as_secs();
    context
        .reporter
        .warn(&format!("the last input had run for {seconds} s and may hang; it is {fate}"));
}
