//! Where inputs are saved, and how.

use super::options::Options;
use crate::base::{sha1, Result};
use crate::common::atomic;
use crate::common::failure::Kind;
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
