//! `run TARGET FILE`: run a target on some inputs, with no search.

use crate::analyses::second_opinion;
use crate::analyses::standing::Standing;
use crate::base::{interrupt, sys, text, Outcome};
use crate::common::events::Event;
use crate::launch::{debugger, Job, Launcher, SearchOptions};
use crate::report::{self, Output};
use anyhow::{bail, Result};
use std::path::{Path, PathBuf};

/// Runs the files up to the first that fails, or under `--keep-going` all of them.
pub fn run(
    out: Output,
    launcher: &Launcher,
    files: &[PathBuf],
    options: SearchOptions,
) -> Result<Outcome> {
    // Folders among the files are the binary's to refuse.
    let is_refused = files.iter().any(|path| path.is_dir());
    let doubtful =
        if is_refused { Vec::new() } else { second_opinion::needing_twin(launcher, files)? };
    let needs_twin = |file: &PathBuf| {
        !is_refused && (doubtful.contains(file) || launcher.is_recorded_for_twin(file))
    };
    let is_together = |a: &PathBuf, b: &PathBuf| {
        is_refused || !options.keeps_going && needs_twin(a) == needs_twin(b)
    };
    let (invocation, mut outcome) = (launcher.invocation(), Outcome::Done);
    for files in files.chunk_by(is_together) {
        let launcher = launcher.or_sanitized(needs_twin(&files[0]))?;
        let mut found = None;
        let ended = launcher.run(Job::Reproduce { files, options }, |event| match event {
            Event::Passed { file, is_rejected } => {
                report::input::passed(out, invocation.target, &file, is_rejected)
            }
            Event::Skipped { file, steps, problems } => {
                report::input::warn_of_skipped(&file, steps, &problems)
            }
            Event::Found { failure } => found = Some(failure),
            _ => {}
        })?;
        if let Some(mut failure) = found {
            second_opinion::annotate(&launcher, &mut failure);
            report::failure::found(out, invocation, &failure, &Standing::default());
        }
        if ended != Outcome::Done {
            outcome = ended;
        }
        if interrupt::has_happened() || outcome != Outcome::Done && !options.keeps_going {
            break;
        }
    }
    Ok(outcome)
}

/// Puts a debugger in this process's place. It returns only with an error.
pub fn debug(launcher: &Launcher, program: &Path, files: &[PathBuf]) -> Result<Outcome> {
    let (mut debugger, _scratch) = debugger::command(launcher, program, files)?;
    let error = sys::exec(&mut debugger);
    bail!("cannot start {}: {error}\nInstall it, or name another debugger.", text::path(program))
}
