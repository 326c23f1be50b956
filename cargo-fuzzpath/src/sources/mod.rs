//! What is learnt by reading the sources of a target.

pub mod literals;
pub mod placeholder;
pub mod unsafe_code;

use std::fs;
use std::path::{Path, PathBuf};

/// The path and text of each of a built binary's sources that is not from a registry.
pub fn of(binary: &Path) -> impl Iterator<Item = (PathBuf, String)> {
    // Cargo lists them there, as a makefile rule.
    let rule =
        fs::read_to_string(binary.with_extension("d")).unwrap_or_default().replace("\\ ", "\0");
    let files = rule.split_whitespace().filter(|file| file.ends_with(".rs"));
    let files: Vec<PathBuf> = files.map(|file| file.replace('\0', " ").into()).collect();
    files.into_iter().filter_map(|file| fs::read_to_string(&file).ok().map(|text| (file, text)))
}
