//! Records of what saved inputs decoded to. The same bytes mean something else once a target's type
//! has changed, and a failure would then seem fixed.
//!
//! A record is `.values/SHA1` in the target's artifacts or regressions. Nothing takes a folder whose
//! name starts with a dot for inputs, neither here nor in cargo-fuzz.

use crate::base::{atomic, disk, text};
use crate::common::failure::{Failure, Input};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".values";
const FIRST_LINE: &str = "fuzzpath value 1";

/// The `{:#?}` of an input when it was saved.
pub struct Record {
    pub file: PathBuf,
    pub value: String,
}

impl Record {
    /// The record for these bytes among a folder's, unless there is none of a version that we know.
    pub fn find(folder: &Path, bytes: &[u8]) -> Option<Self> {
        let file = path(folder, bytes);
        let text = fs::read_to_string(&file).ok()?;
        let (first_line, value) = text.split_once('\n')?;
        let value = value.trim_end().to_owned();
        (first_line.trim_end() == FIRST_LINE).then_some(Self { file, value })
    }

    /// Whether the input still means the same. The order of lines is left aside, since a hash map
    /// prints its entries in a new order each time.
    pub fn holds_for(&self, input: &Input) -> bool {
        fn sorted(text: &str) -> Vec<&str> {
            let mut lines: Vec<&str> = text.lines().collect();
            lines.sort_unstable();
            lines
        }
        input.debug().is_some_and(|now| sorted(now) == sorted(&self.value))
    }
}

fn path(folder: &Path, bytes: &[u8]) -> PathBuf {
    folder.join(FOLDER).join(sha1_smol::Sha1::from(bytes).digest().to_string())
}

/// Records what these bytes decode to.
pub fn write(folder: &Path, bytes: &[u8], value: &str) -> Result<()> {
    disk::create_folder(&folder.join(FOLDER))?;
    let file = path(folder, bytes);
    atomic::write(&file, format!("{FIRST_LINE}\n{value}\n").as_bytes())
        .with_context(|| format!("cannot write {}", text::path(&file)))
}

/// Records the value of a failure's input, if that is typed and has just been saved in this folder.
pub fn write_if_new(folder: &Path, failure: &Failure) -> Result<()> {
    let is_there =
        failure.is_just_saved && failure.file.as_ref().is_some_and(|file| file.starts_with(folder));
    match failure.input.debug() {
        Some(value) if is_there => write(folder, &failure.input.bytes, value),
        _ => Ok(()),
    }
}

/// Removes the record of an input that is no longer kept.
pub fn forget(folder: &Path, bytes: &[u8]) {
    let _ = fs::remove_file(path(folder, bytes));
}
