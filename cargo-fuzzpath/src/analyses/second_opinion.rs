//! Has the twin look at inputs that came from elsewhere, and that have no record to say what they need.

use super::inspect;
use crate::base::interrupt;
use crate::common::events::Event;
use crate::common::failure::{Failure, Kind};
use crate::launch::{Grouping, Job, LaunchOptions, Launcher, Stdout};
use crate::project::Target;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Builds the binary that shows a file's failure best.
pub fn launcher_for<'a>(
    target: Target<'a>,
    options: &'a LaunchOptions,
    stdout: Stdout,
    file: &Path,
) -> Result<Launcher<'a>> {
    let files = [file.to_owned()];
    let launcher = Launcher::build_as_recorded(target, options, stdout, &files)?;
    launcher.or_sanitized(!needing_twin(&launcher, &files)?.is_empty())
}

/// Those of some files in which the twin sees more: an error where they pass, or the cause of their signal.
pub fn needing_twin(launcher: &Launcher, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    // A pipe can be read only once, and nobody wants to wait twice for a hang.
    let is_slow = |file: &Path| {
        file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(Kind::Timeout.prefix()))
    };
    let is_open =
        |file: &&PathBuf| file.is_file() && !is_slow(file) && !launcher.is_recorded_for_twin(file);
    let files = Vec::from_iter(files.iter().filter(is_open).cloned());
    if files.is_empty() || !launcher.may_have_twin() {
        return Ok(Vec::new());
    }
    let mut plain = outcomes(launcher, &files)?;
    plain.retain(|(_, failure)| failure.as_ref().is_none_or(|it| it.kind() == Kind::Signal));
    let Some(twin) = (!plain.is_empty()).then(|| twin(launcher)).flatten() else {
        return Ok(Vec::new());
    };
    let passes = |file: &PathBuf| plain.iter().any(|it| it.0 == *file && it.1.is_none());
    let sanitized = outcomes(&twin, &Vec::from_iter(plain.iter().map(|it| it.0.clone())))?;
    let is_better = |file: &PathBuf, it: &Failure| {
        it.is_memory_error() || it.kind() == Kind::Sanitizer && passes(file)
    };
    let better = Vec::from_iter(
        sanitized.into_iter().filter_map(|(file, it)| is_better(&file, &it?).then_some(file)),
    );
    Ok(files
        .into_iter()
        .filter(|file| std::path::absolute(file).is_ok_and(|it| better.contains(&it)))
        .collect())
}

/// Adds to a signal what the twin says of it, such as whether it came of a read or a write.
pub fn annotate(launcher: &Launcher, failure: &mut Failure) {
    let file = failure
        .file
        .as_ref()
        .filter(|_| failure.kind() == Kind::Signal && launcher.may_have_twin());
    let report = file.and_then(|file| inspect::failure(&twin(launcher)?, file).ok()?);
    if let Some(report) = report.filter(|it| it.kind() == Kind::Sanitizer) {
        failure.output = report.output;
    }
}

/// Its launcher, or else a warning.
fn twin<'a>(launcher: &Launcher<'a>) -> Option<Launcher<'a>> {
    let twin = launcher.sanitized();
    if twin.is_err() && !interrupt::has_happened() {
        launcher
            .status_line()
            .warn("memory errors are not looked for, since the build with AddressSanitizer failed");
    }
    twin.ok()
}

fn outcomes(launcher: &Launcher, paths: &[PathBuf]) -> Result<Vec<(PathBuf, Option<Failure>)>> {
    let mut all = Vec::new();
    for paths in paths.chunks(256) {
        launcher.run(Job::Replay { paths, grouping: Grouping::Alone }, |event| match event {
            Event::Passed { file, .. } => all.push((file, None)),
            Event::Found { failure } => {
                all.extend(failure.file.clone().map(|file| (file, Some(failure))))
            }
            _ => {}
        })?;
    }
    Ok(all)
}
