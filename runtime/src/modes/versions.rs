//! Refuses what another release of the harness wrote or speaks, and timelines that it would cut,
//! rather than misread them.

use super::context::Context;
use super::files::{self, Listing};
use super::options::{Grouping, Mode};
use crate::base::{sha1, Result};
use crate::common::failure::Meaning;
use crate::common::{exit, history};
use crate::executor::{self, Halt};
use crate::input::steps::format::{foreign_version, is_text, HEADER, MAX_STEPS, STEP_HEAD};
use crate::input::steps::is_cut;
use crate::sys::interface::VERSION;
use crate::sys::{extension, journal};
use std::io::Read;
use std::path::{Path, PathBuf};

/// Checks the binary's harness, if it holds one, and the inputs in these files and folders.
pub fn check(paths: &[PathBuf]) -> Result<()> {
    let (age, next_step) = match journal::harness_version() {
        None => return Ok(()),
        Some(VERSION) => {
            let stored = Listing::of(paths).files.into_iter().map(|(_, file)| file);
            return stored.chain(paths.iter().cloned()).try_for_each(|file| check_file(&file));
        }
        Some(..VERSION) => ("older", "Run"),
        Some(_) => ("newer", "Update cargo-fuzzpath, or go back to its copy with"),
    };
    Err(format!(
        "the project's copy of the `fuzzpath` crate is {age} than this cargo-fuzzpath\n\
         {next_step} `cargo fuzzpath refresh`."
    ))
}

fn check_file(path: &Path) -> Result<()> {
    let mut header = Vec::new();
    // Reading from a pipe would take the input's first bytes away.
    if path.is_file() {
        let _ = std::fs::File::open(path).and_then(|file| file.take(32).read_to_end(&mut header));
    }
    if is_text(&header) && !extension::offer() {
        return Err(format!("{} is a text, and the project's copy of the `fuzzpath` crate is too old to read that\nRun `cargo fuzzpath refresh`.", path.display()));
    }
    foreign_version(&header).map_or(Ok(()), |version| {
        Err(format!(
            "{} is a timeline of version {version}, and this release reads version 1\n\
             Update cargo-fuzzpath and run `cargo fuzzpath refresh`, or move the file away.",
            path.display()
        ))
    })
}

/// Runs a mode, unless a stored timeline is over the limit of steps. The modes that only run files
/// do so first, since the steps within the limit may fail, and so may other files.
pub fn uncut(
    context: &Context,
    run: impl FnOnce() -> std::result::Result<i32, Halt>,
) -> std::result::Result<i32, Halt> {
    let (is_checked_first, skips_finds) = match context.options.mode()? {
        Mode::Fuzz | Mode::Merge | Mode::Cull => (true, true),
        Mode::Replay(grouping) => (false, grouping == Grouping::Together),
        Mode::Reproduce => (false, false),
        _ => return run(),
    };
    if is_checked_first {
        check_lengths(context, skips_finds)?;
    }
    let code = run()?;
    if !is_checked_first && code == exit::OK {
        check_lengths(context, skips_finds)?;
    }
    Ok(code)
}

/// A find, which is named by its hash, was kept for the steps that ran, and means no more than those.
fn check_lengths(context: &Context, skips_finds: bool) -> Result<()> {
    if journal::harness_version().is_none() {
        return Ok(());
    }
    let is_too_long = |file: &Path| {
        files::read(file).is_ok_and(|bytes| {
            let is_find = || skips_finds && file.ends_with(sha1::hex(&bytes));
            is_cut(&bytes) && !is_find() && history::parse(&bytes).is_none()
        })
    };
    let mut stored = Listing::of(&context.options.paths).files;
    stored.retain(|(len, file)| *len as usize > MAX_STEPS * STEP_HEAD && is_too_long(file));
    let Some((_, file)) = stored.first() else { return Ok(()) };
    // That a binary holds the harness does not mean that its target takes a timeline.
    match executor::meaning(HEADER, context.options.limits())? {
        Meaning::Steps { .. } => Err(format!(
            "{} is over the limit of {MAX_STEPS} steps for a timeline, so its later ones cannot run\n\
             Shorten it, or have one step do the work of many.",
            file.display()
        )),
        _ => Ok(()),
    }
}
