//! Restates the causes in a hunted target as values of its calls. Its bytes and steps only choose those.

use super::causes::{Cause, Diagnosis, Form};
use crate::analyses::reproduction::rendition::unnumbered;
use crate::analyses::transcript::{Step, Transcript};
use crate::common::failure::{Failure, Frame, Input};
use crate::launch::Launcher;
use crate::project::hunt::choices;
use std::ops::Range;

/// Where the choices of a hunted target's input are set off from a parser's data.
pub fn separator(launcher: &Launcher, input: &Input) -> Option<Range<usize>> {
    choices::separator(&input.bytes)
        .filter(|_| launcher.target().is_hunted() && input.timeline().is_none())
}

/// Restates them if the target is a hunted one, and drops those causes that choose another call.
pub fn restate(launcher: &Launcher, failure: &Failure, diagnosis: &mut Diagnosis) {
    let (target, input) = (launcher.target(), &failure.input);
    if !target.is_hunted() {
        return;
    }
    let data_len = separator(launcher, input).map(|it| it.start);
    let is_in_data = |it: &Cause| {
        input.timeline().is_none() && data_len.is_none_or(|len| it.at + it.length <= len)
    };
    let mut failing = None;
    diagnosis.causes.retain_mut(|cause| {
        let is_ours = |at: &Frame| {
            target.project.source_file(at.file.as_ref()).starts_with(&target.project.folder)
        };
        cause.last_check.take_if(|at| is_ours(at));
        if cause.location.as_ref().is_some_and(is_ours) {
            cause.location.clone_from(&failure.location);
        }
        is_in_data(cause) || {
            let failing = failing.get_or_insert_with(|| transcript(launcher, &input.bytes));
            as_drawn(cause, &failing.steps, &transcript(launcher, &cause.cured).steps).is_some()
        }
    });
}

/// It is empty if the input cannot be run.
fn transcript(launcher: &Launcher, input: &[u8]) -> Transcript {
    let run = || {
        let file = tempfile::NamedTempFile::new().ok()?;
        std::fs::write(&file, input).ok()?;
        Transcript::of(&launcher.hurried(), &[file.path().into()]).ok()?.pop()
    };
    run().map(|it| it.transcript).unwrap_or_default()
}

/// Gives nothing unless the runs differ in one drawn value alone, for as long as the failing one lasts.
fn as_drawn(cause: &mut Cause, failing: &[Step], cured: &[Step]) -> Option<()> {
    let differences =
        (0..failing.len()).filter(|&at| cured.get(at).is_none_or(|it| it.code != failing[at].code));
    let [at] = Vec::from_iter(differences)[..] else { return None };
    let (own, other) = (
        &failing[at],
        cured.get(at).filter(|it| it.kind.is_some() && it.kind == failing[at].kind)?,
    );
    let call = failing[at..].iter().find(|it| it.kind.is_none())?;
    if cause.value != own.code {
        (cause.cures, cause.is_charted) = (vec![[other.code.clone(), other.code.clone()]], false);
    }
    (cause.field, cause.value, cause.form) = (
        own.pattern.as_deref().map(unnumbered),
        own.code.clone(),
        Form::Drawn(unnumbered(&call.code)),
    );
    Some(())
}
