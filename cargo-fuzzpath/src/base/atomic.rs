//! Writes that a kill cannot tear.

use super::sys::{Access, Files};
use super::{disk, lines};
use crate::common;
use anyhow::{Context, Result};
use std::fs::File;
use std::io;
use std::path::Path;

/// Writes a file atomically, through a link if it is one, and keeps its permissions.
pub fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    write(&path, contents.as_ref()).with_context(|| disk::cannot_write(&path))
}

/// The same for a text, which gets the line ends and the byte order mark of the one it replaces.
pub fn replace_text(path: &Path, text: &str) -> Result<()> {
    let old = std::fs::read_to_string(path).ok();
    let new = lines::styled_like(old.as_deref().unwrap_or_default(), text);
    if old.as_ref() == Some(&new) {
        return Ok(());
    }
    replace(path, new)
}

/// Writes what `fill` gives, which may be too large for memory, and renames it into place.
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
    // Some file systems tell of a full disk only now.
    file.as_file().sync_all()?;
    file.persist(path).map_err(|refusal| refusal.error)?;
    Ok(())
}

/// Writes a file that has no name until it is whole, so that a kill strands nothing.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    common::atomic::write::<Files>(path, bytes)
}
