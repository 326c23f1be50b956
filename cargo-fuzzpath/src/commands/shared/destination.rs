//! The files that reports are written to. None may take an input's place.

use crate::base::{atomic, disk, text};
use crate::project::{selection, Location, Project};
use anyhow::{bail, Context, Result};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// What `--html [FILE]` was given: nothing, the bare option, or a word.
pub type Html = Option<Option<PathBuf>>;

/// The option and the other words. In `--html parse`, the word after the option is the target.
pub fn apart_from_target(
    html: &Html,
    words: &[PathBuf],
    location: &Location,
) -> (Html, Vec<PathBuf>) {
    let is_target = |word: &Path| {
        let has_it = |project: &Project| project.target_named(word).is_some();
        location.all().is_ok_and(|all| all.iter().any(has_it))
    };
    match html {
        Some(Some(word)) if is_target(word) => {
            (Some(None), [std::slice::from_ref(word), words].concat())
        }
        _ => (html.clone(), words.to_vec()),
    }
}

/// Prepares the file for `--html`, if one is wanted. An input that follows the option is refused.
pub fn page(
    html: Html,
    usual: PathBuf,
    project: &Project,
    inputs: &[PathBuf],
) -> Result<Option<PathBuf>> {
    let Some(file) = html.map(|named| named.unwrap_or(usual)) else { return Ok(None) };
    let is_input = match file.exists() {
        true => file.is_file() && !is_page_or_empty(&file),
        false => selection::names_saved_input(project, &file),
    };
    if is_input {
        bail!("--html names an input, or another file that is not a page: {}\nName another file, or put --html after the inputs.", text::path(&file));
    }
    prepare("--html", &file, project, inputs).map(|()| Some(file))
}

/// As `page`, for a project that may not be there yet. The file is for `write_anywhere`.
pub fn page_for_hunt(html: Html, project: &Path) -> Result<Option<PathBuf>> {
    let Some(file) = html.map(|named| named.unwrap_or_else(|| project.join("coverage/hunt.html")))
    else {
        return Ok(None);
    };
    if file.is_dir() || file.is_file() && !is_page_or_empty(&file) {
        bail!("--html names a folder, or a file that is not a page: {}\nName another file, or put --html last.", text::path(&file));
    }
    Ok(Some(file))
}

/// As `write`, and makes the file's folder.
pub fn write_anywhere(file: &Path, contents: &str) -> Result<()> {
    std::path::absolute(file)?.parent().map_or(Ok(()), disk::create_folder)?;
    write(file, contents)
}

fn is_page_or_empty(file: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(file).and_then(|file| file.take(64).read_to_end(&mut start));
    let start = start.trim_ascii_start().to_ascii_lowercase();
    start.is_empty() || start.starts_with(b"<!doctype html") || start.starts_with(b"<html")
}

/// Refuses a place where a report cannot go before the work for it is done, and makes its folder.
pub fn prepare(option: &str, file: &Path, project: &Project, inputs: &[PathBuf]) -> Result<()> {
    if file.is_dir() || file.as_os_str().as_encoded_bytes().ends_with(b"/") {
        bail!("{option} names the folder {}\nName a file.", text::path(file));
    }
    let absolute = std::path::absolute(file)?;
    let nearest = absolute.ancestors().find(|path| path.exists()).unwrap_or(&absolute);
    if project.is_stored(nearest) || inputs.iter().any(|input| disk::is_within(nearest, input)) {
        bail!("{option} names an input, or a file among the inputs\nName another file.");
    }
    absolute.parent().map_or(Ok(()), disk::create_folder)
}

/// Writes a report atomically, unless it goes to a device or a pipe, which must not be replaced.
pub fn write(file: &Path, contents: &str) -> Result<()> {
    if file.metadata().is_ok_and(|about| !about.is_file()) {
        return fs::write(file, contents)
            .with_context(|| format!("cannot write {}\nName another file.", text::path(file)));
    }
    atomic::replace(&std::path::absolute(file)?, contents)
}
