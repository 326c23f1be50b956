//! Small helpers for files and folders.

use super::text;
use anyhow::{Context, Result};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::Path;
use toml_edit::DocumentMut;

/// Reads a manifest or a lock file.
pub fn read_toml(file: &Path) -> Result<DocumentMut> {
    let parsed = || anyhow::Ok(fs::read_to_string(file)?.parse()?);
    parsed().with_context(|| format!("cannot read {}", text::path(file)))
}

/// Whether both exist, and the first is the second or lies in it once links are followed.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let real = path.canonicalize().ok().zip(folder.canonicalize().ok());
    real.is_some_and(|(path, folder)| path.starts_with(folder))
}

/// A part for a cached file's name, which changes with what the file was made from.
pub fn fingerprint(origin: impl Hash) -> String {
    format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(origin))
}

/// Creates a folder and those above it.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))
}

/// What to say of a path that refused a write.
pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}\nCheck the permissions and the free space there.", text::path(path))
}
