//! The `original` folder among a target's artifacts, for inputs that a better one has replaced.

use crate::base::{atomic, disk, text};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

/// That folder.
pub fn folder(artifacts: &Path) -> PathBuf {
    artifacts.join("original")
}

/// Writes a copy of an artifact with these bytes there, and says where it is.
pub fn keep(artifacts: &Path, artifact: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let folder = folder(artifacts);
    disk::create_folder(&folder)?;
    let copy = folder.join(artifact.file_name().unwrap_or_default());
    atomic::write(&copy, bytes)
        .with_context(|| format!("cannot keep the input as {}", text::path(&copy)))?;
    Ok(copy)
}

/// Moves an artifact there.
pub fn set_aside(artifacts: &Path, artifact: &Path) -> Result<()> {
    keep(artifacts, artifact, &fs::read(artifact)?)?;
    Ok(fs::remove_file(artifact)?)
}
