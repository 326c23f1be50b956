//! A command's own link to a binary, which later builds leave alone.

use crate::base::sys;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const EXTENSION: &str = "in-use";

/// Such a link. It is removed when this is dropped.
///
/// It lies beside the binary, for `$ORIGIN` and whatever else a target looks for there. It is started
/// through a symbolic link of the binary's own name, which the process then has.
pub struct Private {
    file: PathBuf,
    named: PathBuf,
    /// Its lock tells other commands that the link is no stray.
    _claim: File,
}

impl Private {
    /// Links a binary. The caller holds the lock on its folder.
    pub fn to(binary: &Path) -> io::Result<Self> {
        let (folder, name) = (binary.with_file_name(""), binary.file_name().unwrap_or_default());
        remove_strays(&folder);
        let (prefix, suffix) = (format!("{}.", name.display()), format!(".{EXTENSION}"));
        let mut names = tempfile::Builder::new();
        let made = names.prefix(&prefix).suffix(&suffix).make_in(folder, |to| link(binary, to))?;
        let file = made.into_temp_path().keep()?;
        let claim = File::open(&file)?;
        let _ = sys::lock_shared(&claim);
        let private = Self { named: name_folder(&file).join(name), file, _claim: claim };
        let is_named = fs::create_dir(name_folder(&private.file))
            .and_then(|()| sys::symlink(&private.file, &private.named));
        // Not every file system has symbolic links.
        is_named.or_else(|_| link(&private.file, &private.named)).map(|()| private)
    }

    /// The path to start, read or copy the binary by.
    pub fn path(&self) -> &Path {
        &self.named
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        remove(&self.file);
    }
}

/// A hard link, or else a copy. Cargo replaces a binary, and never writes into one.
pub fn link(file: &Path, to: &Path) -> io::Result<()> {
    match fs::hard_link(file, to) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => fs::copy(file, to).map(drop),
        linked => linked,
    }
}

fn name_folder(file: &Path) -> PathBuf {
    file.with_extension("named")
}

fn remove(file: &Path) {
    let _ = fs::remove_dir_all(name_folder(file));
    let _ = fs::remove_file(file);
}

/// Removes the links of commands that were killed.
fn remove_strays(folder: &Path) {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    for file in files.filter(|file| file.extension().is_some_and(|it| it == EXTENSION)) {
        if File::open(&file).and_then(|file| sys::try_lock(&file)).is_ok() {
            remove(&file);
        }
    }
}
