//! The failing inputs that the user keeps.

use super::needs::Needs;
use super::values::{self, Record};
use crate::base::steps::record_name;
use crate::base::{atomic, disk, text};
use crate::project::package::{Project, Target};
use anyhow::{anyhow, bail, Result};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The file for a regression with this name, or else with the input's own.
pub fn file_for(target: Target, name: Option<&str>, input: &Path) -> Result<PathBuf> {
    let folder = target.regressions();
    let place = input.parent().filter(|parent| disk::is_within(parent, &folder));
    let name = name.map(OsStr::new).or(input.file_name()).unwrap_or_default();
    if Path::new(name).file_name() != Some(name) || disk::is_hidden(name.as_ref()) {
        bail!(
            "`{}` cannot name a regression\nGive --name a file's name, with no `/` and no dot at its start.",
            name.display()
        );
    }
    // One that is kept again stays in its subfolder.
    Ok(place.map_or(Ok(folder), std::path::absolute)?.join(name))
}

/// Writes an input to that file, with the records of what it needs and what it means. That may be the `source` of it.
pub fn add(
    target: Target,
    (source, file): (&Path, &Path),
    bytes: &[u8],
    needs: &Needs,
    meaning: Option<&Record>,
) -> Result<()> {
    let folder = target.regressions();
    disk::create_folder(&folder)?;
    let _lock = disk::lock(&folder);
    if !disk::is_within(source, file) {
        check_free(file, bytes)?;
    }
    // The records go first, so that a kill leaves no regression without them.
    needs.write(&folder, bytes)?;
    match meaning {
        Some(meaning) => meaning.write(&folder, bytes)?,
        None => disk::remove(&values::path(&folder, bytes))?,
    }
    atomic::replace(file, bytes)
}

/// Refuses a file that holds other bytes than these.
pub(super) fn check_free(file: &Path, bytes: &[u8]) -> Result<()> {
    if file.symlink_metadata().is_ok() && !fs::read(file).is_ok_and(|old| old == bytes) {
        bail!("{} holds another input\nPick a new name with --name.", text::path(file));
    }
    Ok(())
}

/// Whether a folder has these bytes or an edit of this text, under any name.
pub fn has(folder: &Path, bytes: &[u8]) -> bool {
    files(folder)
        .flatten()
        .any(|file| fs::read(file).is_ok_and(|it| record_name(&it) == record_name(bytes)))
}

/// The inputs in a folder, with an error for each entry that cannot be listed.
pub fn files(folder: &Path) -> impl Iterator<Item = Result<PathBuf>> {
    let folder = Some(folder.to_owned()).filter(|folder| folder.is_dir());
    let entries = folder.into_iter().flat_map(|folder| {
        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        entries.filter_entry(|entry| !disk::is_hidden(entry.path()))
    });
    entries.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) if entry.file_type().is_file() => Some(Ok(entry.into_path())),
        Ok(entry) => Some(Err(not_run(entry.path(), "it is not a file"))),
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) => {
            let path = error.path().filter(|path| !disk::is_hidden(path))?;
            Some(Err(not_run(path, error.io_error()?)))
        }
    })
}

/// The error for stored inputs that cannot be read.
pub fn not_run(path: &Path, cause: impl std::fmt::Display) -> anyhow::Error {
    let link = fs::read_link(path).map(|to| format!(", a link to {}", text::path(&to)));
    let (path, link) = (text::path(path), link.unwrap_or_default());
    anyhow!("cannot read {path}{link}: {cause}\nMend it or remove it, and run this command again.")
}

/// The regressions that lie in no target's folder, as when a target was renamed.
pub fn strays(project: &Project) -> Vec<PathBuf> {
    let is_stray = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_prose = path.is_file() && (name.starts_with("README") || name.ends_with(".md"));
        let is_emptied = fs::read_dir(path)
            .is_ok_and(|entries| entries.flatten().all(|entry| disk::is_hidden(&entry.path())));
        !disk::is_hidden(path) && !project.has_target(&name) && !is_prose && !is_emptied
    };
    let entries = fs::read_dir(project.regressions()).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(is_stray).collect()
}
