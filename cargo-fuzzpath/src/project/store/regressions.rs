//! The failing inputs that the user keeps.

use super::values::{self, Record};
use crate::base::{atomic, disk, log, text};
use crate::common::failure::Input;
use crate::project::package::{Project, Target};
use anyhow::{bail, Result};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// The file for a regression with this name, or else with the input's own.
pub fn file_for(target: Target, name: Option<&str>, input: &Path) -> Result<PathBuf> {
    let name = name.map(OsStr::new).or(input.file_name()).unwrap_or_default();
    if Path::new(name).file_name() != Some(name) || name.as_encoded_bytes().starts_with(b".") {
        bail!(
            "`{}` cannot name a regression\nGive --name a file's name, with no `/` and no dot at its start.",
            name.display()
        );
    }
    Ok(target.regressions().join(name))
}

/// Writes an input to that file, with the record of the value that it had when it was saved.
pub fn add(target: Target, file: &Path, input: Input) -> Result<()> {
    if fs::read(file).is_ok_and(|old| old != input.bytes) {
        bail!("{} holds another input\nPick a new name with --name.", text::path(file));
    }
    let folder = target.regressions();
    disk::create_folder(&folder)?;
    atomic::replace(file, &input.bytes)?;
    let recorded = [&folder, &target.artifacts()]
        .into_iter()
        .find_map(|folder| Record::find(folder, &input.bytes));
    if recorded.as_ref().is_some_and(|record| !record.holds_for(&input)) {
        log::warning("the input now decodes to another value than when it was saved; `cargo fuzzpath test` shows both");
    }
    match recorded.map(|record| record.value).or(input.debug().map(String::from)) {
        Some(value) => values::write(&folder, &input.bytes, &value),
        None => Ok(()),
    }
}

/// Warns of the regressions of a target that was renamed, which would otherwise drop out unseen.
pub fn warn_of_strays(project: &Project) {
    for entry in fs::read_dir(project.regressions()).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.path().is_dir() && !name.starts_with('.') && !project.has_target(&name) {
            log::warning(&format!("{} belongs to no target, and is not run; if the target was renamed, rename this folder too", text::path(&entry.path())));
        }
    }
}
