//! Where inputs are saved, and how.

use super::context::Context;
use super::options::Options;
use crate::base::{sha1, Result};
use crate::common::atomic;
use crate::common::failure::{Failure, Kind};
use crate::sys::platform::Files;
use std::path::{Path, PathBuf};

/// Writes an input's file atomically.
pub fn write(path: &Path, input: &[u8]) -> std::io::Result<()> {
    atomic::write::<Files>(path, input)
}

/// Where a job's one failing input is saved.
pub fn path(options: &Options, kind: Kind, input: &[u8]) -> PathBuf {
    let exact = options.exact_artifact_path.clone();
    exact.unwrap_or_else(|| named_by_contents(options, kind.prefix(), input))
}

/// Where any other input is saved, under a name with this start.
pub fn named_by_contents(options: &Options, start: &str, input: &[u8]) -> PathBuf {
    let mut path = options.artifact_prefix.clone();
    path.push(start);
    path.push(sha1::hex(input));
    path.into()
}

/// Saves a failure's input under a name of its own, or else warns.
pub fn save(context: &Context, failure: Failure) -> Option<Failure> {
    let file = named_by_contents(&context.options, failure.kind().prefix(), &failure.input.bytes);
    let saved = write_anywhere(&file, &failure.input.bytes);
    saved
        .inspect_err(|error| {
            context.reporter.warn(&format!("cannot save {}: {error}", file.display()))
        })
        .ok()?;
    Some(Failure { file: Some(file), is_just_saved: true, ..failure })
}

/// Saves an input that took long, and warns of `what` happened.
pub fn save_slow(context: &Context, what: &str, input: &[u8]) {
    save_aside(context, "slow-unit-", what, input);
}

/// The same for any input that is no failure, under a name with this start.
pub fn save_aside(context: &Context, start: &str, what: &str, input: &[u8]) {
    if !context.options.saves_others {
        return;
    }
    let path = named_by_contents(&context.options, start, input);
    let fate = match write_anywhere(&path, input) {
        Ok(()) => format!("saved as {}", path.display()),
        Err(error) => format!("not saved ({error}): b\"{}\"", input.escape_ascii()),
    };
    context.reporter.warn(&format!("{what}; it is {fate}"));
}

/// The folder may have been removed since the start, or be on a disk that refused it then.
pub fn write_anywhere(path: &Path, input: &[u8]) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    write(path, input)
}

/// A new file, which goes again unless it is kept.
pub struct Provisional(PathBuf);

impl Provisional {
    /// There is none if the file is there already, or cannot be written.
    pub fn write(path: PathBuf, input: &[u8]) -> Option<Self> {
        (!path.exists() && write(&path, input).is_ok()).then(|| Self(path))
    }

    /// Keeps it if it has this path, and tells whether it has.
    pub fn keep_as(self, path: &Path) -> bool {
        (self.0 == path).then(|| std::mem::forget(self)).is_some()
    }
}

impl Drop for Provisional {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

/// Better to refuse now than after a night's search.
pub fn check_folder(options: &Options) -> Result<()> {
    let example = path(options, Kind::Panic, b"");
    options.protocol.provide(example.parent());
    match example.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir()) {
        Some(folder) => Err(format!(
            "the folder to save in, {}, does not exist\nCreate it, or name another.",
            folder.display()
        )),
        None => Ok(()),
    }
}
