//! The files that reports are written to.

use super::text;
use crate::disk;
use anyhow::{bail, Context, Result};
use std::path::{Path, PathBuf};

/// Refuses a place where a report cannot go before the work for it is done, and makes its folder.
pub fn prepare(option: &str, file: &Path, inputs: &[PathBuf]) -> Result<()> {
    if file.is_dir() || file.as_os_str().as_encoded_bytes().ends_with(b"/") {
        bail!("{option} names the folder {}\nName a file.", text::path(file));
    }
    let absolute = std::path::absolute(file)?;
    let nearest = absolute.ancestors().find_map(|path| path.canonicalize().ok());
    let mut inputs = inputs.iter().filter_map(|input| input.canonicalize().ok());
    if inputs.any(|input| nearest.as_ref().is_some_and(|path| path.starts_with(input))) {
        bail!("{option} names an input, or a file among the inputs\nName another file.");
    }
    absolute.parent().map_or(Ok(()), disk::create_folder)
}

/// Writes a report atomically, unless it goes to a device or a pipe, which must not be replaced.
pub fn write(file: &Path, contents: &str) -> Result<()> {
    if file.metadata().is_ok_and(|about| !about.is_file()) {
        return std::fs::write(file, contents)
            .with_context(|| format!("cannot write {}\nName another file.", text::path(file)));
    }
    disk::replace(&std::path::absolute(file)?, contents)
}
