//! Writes that a kill cannot tear.

use super::disk;
use super::sys::{Access, NamelessFile};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Writes a file atomically, through a link if it is one, and keeps its permissions.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let write = || -> io::Result<()> {
        let mut file = tempfile::Builder::new()
            .permissions(Access::Usual.permissions())
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(contents.as_ref())?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| disk::cannot_write(&path))
}

/// Writes what `fill` gives, and renames it into place, which can replace even a running program.
pub fn install(
    path: &Path,
    access: Access,
    fill: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    // With an extension, ClusterFuzz cannot take it for a target if a kill strands it.
    let mut file =
        tempfile::Builder::new().suffix(".partial").tempfile_in(path.with_file_name(""))?;
    fill(file.as_file_mut())?;
    file.as_file().set_permissions(access.permissions())?;
    file.persist(path).map_err(|refusal| refusal.error)?;
    Ok(())
}

/// Writes a file that has no name until it is whole, so that a kill strands nothing.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let nameless = NamelessFile::new(path.parent().unwrap_or(path), bytes);
    if nameless.as_ref().is_ok_and(|file| file.link(path).is_ok())
        || fs::read(path).is_ok_and(|old| old == bytes)
    {
        return Ok(());
    }
    // A link cannot replace a file, and some file systems have no nameless files. This name is
    // always the same, so that the next write clears up after a kill.
    let name = path.file_name().unwrap_or_default();
    let next = path.with_file_name(OsString::from_iter([".".as_ref(), name, ".next".as_ref()]));
    let _ = fs::remove_file(&next);
    nameless
        .and_then(|file| file.link(&next))
        .or_else(|_| fs::write(&next, bytes))
        .and_then(|()| fs::rename(&next, path))
        .inspect_err(|_| drop(fs::remove_file(&next)))
}
