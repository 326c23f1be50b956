//! Saves, confirms and reports an input that failed.

use super::campaign::Campaign;
use super::tally::Case;
use crate::base::Result;
use crate::common::events::Event;
use crate::common::failure::{Confirmation, Failure};
use crate::input::steps::UNPINNABLE;
use crate::modes::artifacts::{self, write_anywhere};
use crate::modes::confirm::{self, Past};
use crate::modes::context::Context;

/// Reports the failure that ended a search, and gives the exit code.
pub fn fatal(context: &Context, case: Case, campaign: &mut Campaign) -> Result<i32> {
    let code = case.failure.kind().exit_code();
    context.send(Event::Found { failure: save_and_confirm(context, case, campaign)? });
    Ok(code)
}

/// Reports a failure that the search goes on after, unless it is no better than an `earlier` one
/// with its identity.
pub fn survived(
    context: &Context,
    mut case: Case,
    earlier: Option<Confirmation>,
    campaign: &mut Campaign,
) -> Result<Confirmation> {
    if let Some(earlier) = earlier {
        confirm::alone(context, &mut case.failure, &mut || campaign.tend())?;
        let now = case.failure.confirmation;
        let is_first_input = earlier == Confirmation::Growth && now == Confirmation::NotReproduced;
        if now != Confirmation::Reproduced && !is_first_input {
            return Ok(earlier);
        }
    }
    let failure = save_and_confirm(context, case, campaign)?;
    let confirmation = failure.confirmation;
    context.send(Event::Survived { failure });
    Ok(confirmation)
}

/// Saves the input, before anything else can go wrong, and then runs it alone if it has not been.
fn save_and_confirm(
    context: &Context,
    Case { mut failure, past }: Case,
    campaign: &mut Campaign,
) -> Result<Failure> {
    let (options, kind) = (&context.options, failure.kind());
    let mut path = artifacts::path(options, kind, &failure.input.bytes);
    let existed = path.exists();
    let mut saved = write_anywhere(&path, &failure.input.bytes);
    if let Err(error) = &saved {
        let path = path.display();
        context.reporter.warn(&format!("cannot save the failing input as {path}: {error}"));
    }
    if failure.confirmation == Confirmation::Unchecked {
        confirm::alone(context, &mut failure, &mut || campaign.tend())?;
    }
    let is_growth = failure.confirmation == Confirmation::Growth;
    if is_growth && !existed {
        let _ = std::fs::remove_file(&path);
    }
    context.describe(&mut failure);
    let better = match (failure.confirmation, past) {
        (Confirmation::Reproduced, _) if !existed => {
            pin(context, &failure, &mut || campaign.tend())
        }
        (Confirmation::NotReproduced | Confirmation::Differed, Some(past)) => {
            let past = Past { notable: campaign.notable_inputs(), ..past };
            let mut found =
                confirm::with_history(context, &failure, &past, &mut || campaign.tend());
            found.iter_mut().for_each(|found| context.describe(found));
            found
        }
        _ => None,
    };
    if let Some(better) = better {
        let new_path = artifacts::path(options, kind, &better.input.bytes);
        let written = write_anywhere(&new_path, &better.input.bytes);
        // An input that fails alone in another way is a failure of its own.
        let is_needless = !existed && failure.confirmation != Confirmation::Differed;
        if written.is_ok() && new_path != path && is_needless {
            let _ = std::fs::remove_file(&path);
        }
        if written.is_ok() || saved.is_err() {
            (path, failure, saved) = (new_path, better, written);
        }
    }
    let file = (saved.is_ok() && !is_growth).then_some(path);
    Ok(context.named(Failure { file, is_just_saved: true, ..failure }))
}

/// A timeline as it ran, if that fails in the same way. Open steps would mean something else once
/// the target's weights change.
fn pin(context: &Context, failure: &Failure, tend: &mut dyn FnMut()) -> Option<Failure> {
    // A run that was stopped at a limit would, without its later steps, only just reach it.
    let timeline = failure.input.timeline().filter(|_| !failure.was_stopped())?;
    let mut pinned = failure.clone();
    pinned.input.bytes.clone_from(&timeline.pinned);
    if timeline.pinned != failure.input.bytes {
        confirm::alone(context, &mut pinned, tend).ok()?;
    }
    match pinned.confirmation {
        Confirmation::Reproduced => return Some(pinned),
        Confirmation::Unchecked => {}
        _ => context.reporter.warn(UNPINNABLE),
    }
    None
}
