//! Small helpers for files and folders.

use super::{lines, sys, text};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, ErrorKind};
use std::path::Path;
use toml_edit::DocumentMut;

/// Reads a text file, however an editor saved it.
pub fn read_text(file: &Path) -> Result<String> {
    let read = fs::read_to_string(file).map(|text| lines::plain(&text));
    read.with_context(|| format!("cannot read {}", text::path(file)))
}

/// Reads a manifest or a lock file.
pub fn read_toml(file: &Path) -> Result<DocumentMut> {
    read_text(file)?.parse().with_context(|| format!("cannot read {}", text::path(file)))
}

/// Waits for other commands to be done with the files of a folder, and keeps them out until the
/// result is dropped. Where the file system has no locks, it gives nothing and the work goes on.
#[must_use]
pub fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| sys::lock(folder).is_ok())
}

/// Removes a file, if it is there.
pub fn remove(file: &Path) -> Result<()> {
    match fs::remove_file(file) {
        Err(error) if !is_absent(&error) => Err(error).with_context(|| cannot_write(file)),
        _ => Ok(()),
    }
}

/// Whether an error only says that there is no such file.
pub fn is_absent(error: &io::Error) -> bool {
    error.kind() == ErrorKind::NotFound
}

/// Whether a file's name starts with a dot. No such file is an input.
pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// The name for a stored file that belongs to these bytes.
pub fn sha1(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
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
