//! Starts a sanitized build from what the plain one has compiled for this machine itself.
//!
//! Build scripts and procedural macros are the same in both, and are often most of a build.

use super::folders::Folders;
use super::ledger;
use crate::base::{sys, Errand};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use walkdir::WalkDir;

/// Copies that part of `plain` to `new`, unless that has a build of this profile already. The caller holds the
/// lock on `new`. Without a copy, the build is only slower.
pub fn pass_on(plain: &Folders, new: &Folders, profile: &str, errand: Option<&Errand>) {
    let (from, to) = (plain.build.join(profile), new.build.join(profile));
    if from.is_dir() && !to.exists() {
        let _locks = plain.lock(errand);
        let _ = tempfile::tempdir_in(&new.build).and_then(|partial| {
            copy(&from, partial.path())?;
            // It tells whose build scripts these are.
            fs::copy(plain.build.join(ledger::FILE), new.build.join(ledger::FILE))?;
            fs::rename(partial.path(), &to)
        });
    }
}

/// Cargo judges files by their times.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let copy = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(&copy)?;
            fs::set_permissions(&copy, entry.metadata()?.permissions())?;
        } else if entry.path_is_symlink() {
            sys::symlink(fs::read_link(entry.path())?, copy)?;
        } else {
            fs::copy(entry.path(), &copy)?;
            File::open(copy)?.set_modified(entry.metadata()?.modified()?)?;
        }
    }
    Ok(())
}
