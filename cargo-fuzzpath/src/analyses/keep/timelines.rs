//! Keeps a timeline as text.

use crate::analyses::inspect;
use crate::base::log;
use crate::base::steps;
use crate::base::steps::format::{is_text, HEADER, TEXT_EXTENSION};
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Input};
use crate::common::texts::has_extension;
use crate::launch::{self, Launcher};
use crate::project::scaffold::copies::Update;
use crate::project::scaffold::harness;
use crate::project::Target;
use anyhow::{bail, Result};
use std::io::Read;
use std::path::Path;

/// Brings the project's harness up to date if this input is a timeline, which an old one could not read as text.
pub fn ready_for_text(target: Target, input: &Path) -> Result<Option<Update>> {
    let mut start = Vec::new();
    if input.is_file() {
        std::fs::File::open(input).and_then(|it| it.take(32).read_to_end(&mut start)).ok();
    }
    let is_timeline =
        start.starts_with(HEADER) || is_text(&start) || has_extension(input, TEXT_EXTENSION);
    let is_due =
        is_timeline && !target.is_hunted() && harness::cannot_read_text(&target.project.folder);
    is_due.then(|| harness::refresh(&target.project.folder)).transpose()
}

/// The text to keep a timeline as, if there is one that gives the same run. A regression that is kept again keeps its form.
pub fn as_text(
    launcher: &Launcher,
    (file, bytes): (&Path, &[u8]),
    failure: Option<&Failure>,
    is_in_place: bool,
) -> Result<Option<String>> {
    let run = |file: &Path| {
        anyhow::Ok(
            inspect::decode(launcher, file)?
                .and_then(|it| <[Input; 1]>::try_from(it).ok())
                .and_then(|[it]| it.timeline().cloned()),
        )
    };
    let Some(timeline) = run(file)?.filter(|_| !launcher.target().is_hunted()) else {
        return Ok(None);
    };
    if let Some(problem) = timeline.problems.first() {
        bail!("a regression must run as it is written, and this departs from its line {}\nMend that, and keep it again.", launch::wording(problem));
    }
    if is_text(bytes) {
        return Ok(Some(steps::to_keep(&String::from_utf8_lossy(bytes), is_in_place)));
    }
    // A run that was stopped at a limit would, without its later steps, only just reach it.
    let spelt = timeline
        .spelt
        .as_ref()
        .filter(|_| !is_in_place && failure.is_none_or(|it| !it.was_stopped()));
    let Some(text) = spelt.map(|it| steps::to_keep(&harmless(&steps::text(it)), false)) else {
        return Ok(None);
    };
    let draft = tempfile::NamedTempFile::new()?;
    std::fs::write(&draft, &text)?;
    let is_alike = run(draft.path())?
        .is_some_and(|it| it.problems.is_empty() && it.steps.len() == timeline.steps.len());
    let again = inspect::failure(launcher, draft.path())?;
    if is_alike
        && again
            .as_ref()
            .zip(failure)
            .map_or(again.is_some() == failure.is_some(), |(a, b)| a.is_same_as(b))
    {
        return Ok(Some(text));
    }
    log::warning("its text does not give the same run, so the timeline is kept as bytes");
    Ok(None)
}
