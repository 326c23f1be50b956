//! Saves, confirms and reports an input that failed.

use super::super::{artifact_path, named_by_contents, value_for_report};
use crate::cage::{Cage, Ending, Output};
use crate::decode::Value;
use crate::events::{self, Confirmation, Event, Finding};
use crate::failure::{Breach, Case};
use crate::options::Options;
use crate::sys::files;
use crate::{timeline, Result};
use std::path::Path;
use std::time::Duration;

/// Reports the failure that ended a search, and gives the exit code.
pub fn fatal(options: &Options, case: Case) -> Result<i32> {
    let code = case.failure.kind.exit_code();
    report(options, case, None, &mut || {}, &|finding| Event::Found(finding).send())?;
    Ok(code)
}

/// Reports a failure that the search goes on after, unless it is no better than an `earlier` one
/// with its identity. The workers need `tend` in the meantime.
pub fn survived(
    options: &Options,
    mut case: Case,
    earlier: Option<Confirmation>,
    tend: &mut dyn FnMut(),
) -> Result<Confirmation> {
    let mut known = None;
    if let Some(earlier) = earlier {
        let now = confirm(options, &mut case, tend)?;
        let is_first_input = earlier == Confirmation::Growth && now == Confirmation::NotReproduced;
        if now != Confirmation::Reproduced && !is_first_input {
            return Ok(earlier);
        }
        known = Some(now);
    }
    report(options, case, known, tend, &|finding| Event::Survived(finding).send())
}

/// Saves the input, before anything else can go wrong, and then runs it alone if that is not `known`.
fn report(
    options: &Options,
    mut case: Case,
    known: Option<Confirmation>,
    tend: &mut dyn FnMut(),
    send: &dyn Fn(&Finding),
) -> Result<Confirmation> {
    let mut path = artifact_path(options, case.failure.kind, &case.input);
    let existed = path.exists();
    let saved = save(&path, &case.input);
    if let Err(error) = &saved {
        Event::Warning(&format!("cannot save the failing input as {}: {error}", path.display()))
            .send();
    }
    let confirmation = known.map_or_else(|| confirm(options, &mut case, tend), Ok)?;
    if confirmation == Confirmation::Growth && !existed {
        let _ = std::fs::remove_file(&path);
    }
    let value = value_for_report(options, &case.input);
    let is_ours_to_pin = confirmation == Confirmation::Reproduced && !existed;
    if let Some(pinned) =
        value.as_ref().filter(|_| is_ours_to_pin).and_then(|it| pin(options, &case, it, tend))
    {
        let new_path = artifact_path(options, case.failure.kind, &pinned);
        if save(&new_path, &pinned).is_ok() {
            if new_path != path {
                let _ = std::fs::remove_file(&path);
            }
            (path, case.input) = (new_path, pinned);
        }
    }
    let file = (saved.is_ok() && confirmation != Confirmation::Growth).then_some(&*path);
    let Case { failure, input } = &case;
    if options.parallel.forks > 0 && !events::is_connected() {
        // The workers' output is hidden, and a sanitizer's report with it.
        let output = failure.output.trim_end();
        Event::Note(&format!("log from the inner process:\n{output}")).send();
    }
    send(&Finding { failure, input, value, file, is_new: true, confirmation });
    Ok(confirmation)
}

/// A timeline as it ran, if that fails in the same way. Open steps would mean something else once
/// the target's weights change.
fn pin(options: &Options, case: &Case, value: &Value, tend: &mut dyn FnMut()) -> Option<Vec<u8>> {
    // A run that was stopped at a limit would, without its later steps, only just reach it.
    let (Value::Timeline(program), None) = (value, case.failure.breach) else { return None };
    let mut pinned =
        Case { failure: case.failure.clone(), input: timeline::encode(&program.steps) };
    if pinned.input == case.input {
        return Some(pinned.input);
    }
    match confirm(options, &mut pinned, tend) {
        Ok(Confirmation::Reproduced) => return Some(pinned.input),
        Ok(Confirmation::Unchecked) | Err(_) => {}
        Ok(_) => Event::Warning(timeline::UNPINNABLE).send(),
    }
    None
}

/// The folder may have been removed since the start, or be on a disk that refused it then.
fn save(path: &Path, input: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    files::write(path, input)
}

fn confirm(options: &Options, case: &mut Case, tend: &mut dyn FnMut()) -> Result<Confirmation> {
    let mut cage = Cage::new(options.limits(), Output::Capture)?;
    let ending = cage.run(|target| _ = target.run(&case.input), |_, _| tend());
    Ok(match (ending, case.failure.breach) {
        (Ok(Ending::Failed(alone)), _) if alone.identity() == case.failure.identity() => {
            // This one's output is that of the failing run and no other.
            case.failure = *alone;
            Confirmation::Reproduced
        }
        (Ok(Ending::Failed(_)), _) => Confirmation::Differed,
        (Ok(Ending::Finished), Some(Breach::Memory { limit, .. }))
            if cage.peak_bytes < limit / 2 =>
        {
            Confirmation::Growth
        }
        (Ok(Ending::Finished), _) => Confirmation::NotReproduced,
        (Ok(Ending::Interrupted) | Err(_), _) => Confirmation::Unchecked,
    })
}

/// A search that seems frozen is just when people press Ctrl-C.
pub fn slow(options: &Options, stalled: Duration, input: &[u8]) {
    let path = named_by_contents(options, "slow-unit-", input);
    let fate = match save(&path, input) {
        Ok(()) => format!("saved as {}", path.display()),
        Err(error) => format!("not saved ({error}): b\"{}\"", input.escape_ascii()),
    };
    Event::Warning(&format!(
        "the last input had run for {} s and may hang; it is {fate}",
        stalled.as_secs()
    ))
    .send();
}
