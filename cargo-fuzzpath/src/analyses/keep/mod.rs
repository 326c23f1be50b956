//! Makes an input a regression, with records of what it needs and what it means.

mod examination;
mod marking;
mod timelines;

pub use marking::mark;
pub use timelines::ready_for_text;

use crate::analyses::inspect;
use crate::base::steps::format::TEXT_EXTENSION;
use crate::base::{disk, text};
use crate::common::failure::Failure;
use crate::common::texts::{has_extension, VALUE};
use crate::launch::{may_be_text, Launcher};
use crate::project::store::marks::Mark;
use crate::project::store::needs::Needs;
use crate::project::store::regressions;
use crate::project::store::sightings::Sighting;
use anyhow::{Context, Result};
use examination::{examine, meaning, needed_variable, Examined, Given};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use timelines::as_text;

/// What was learnt of an input as it was kept.
pub struct Kept {
    pub needs: Needs,
    pub failure: Option<Failure>,
    /// A variable of our environment without which it passes.
    pub variable: Option<OsString>,
    /// The regression, and what it holds.
    pub file: PathBuf,
    pub bytes: Vec<u8>,
    /// The file that it had as a known failure, and has lost.
    pub unmarked: Option<PathBuf>,
}

/// The file to keep an input as, and its bytes. The generated test knows no values, so one is kept as its bytes, and
/// under a name that does not pass for a value's.
pub fn as_bytes(
    (target, options, stdout): Given,
    input: &Path,
    mut copy: PathBuf,
) -> Result<(PathBuf, Vec<u8>)> {
    if !may_be_text(input) && !may_be_text(&copy) {
        let bytes = std::fs::read(input);
        return Ok((copy, bytes.with_context(|| format!("cannot read {}", text::path(input)))?));
    }
    let launcher = Launcher::build(target, options, stdout)?;
    while has_extension(&copy, VALUE) && launcher.takes_as_text(&copy)? {
        copy.set_extension("");
    }
    Ok((copy, launcher.read(input)?))
}

/// Where an input comes from, and where it is to be kept.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub source: &'a Path,
    pub copy: &'a Path,
    /// Whether the user has chosen that name. Otherwise a text gets its extension.
    pub is_named: bool,
}

/// Runs a file that holds these `bytes`, and keeps them. A known failure that is fixed loses its mark.
pub fn input(given: Given, (file, bytes): (&Path, &[u8]), places: Places) -> Result<Kept> {
    let mut kept =
        examine(given, (file, bytes), |examined| store(examined, (file, bytes), places))?;
    let mark = Mark::find(given.0, bytes)?;
    let shelves = [given.0.regressions(), given.0.artifacts()];
    let earlier = shelves.iter().find_map(|folder| Sighting::find(folder, bytes).ok()?);
    let sighting = kept.failure.as_ref().map(|it| Sighting::of(given.0.project, it));
    let sighting = sighting.or(mark.as_ref().map(|it| it.sighting.clone())).or(earlier);
    sighting.map_or(Ok(()), |it| it.write(&shelves[0], &kept.bytes))?;
    if let Some(mark) = mark.filter(|it| kept.failure.is_none() && it.ruling.known.is_some()) {
        mark.remove(given.0, bytes)?;
        kept.unmarked = Some(mark.file);
    }
    Ok(kept)
}

fn store(
    Examined { mut launcher, needs, failure }: Examined,
    (file, bytes): (&Path, &[u8]),
    Places { source, copy, is_named }: Places,
) -> Result<Kept> {
    let is_in_place = disk::is_within(source, copy);
    let text = as_text(&launcher, (file, bytes), failure.as_ref(), is_in_place)?;
    let meaning = meaning(&launcher, file, bytes)?.filter(|_| text.is_none());
    let mut copy = copy.to_owned();
    if text.is_some() && !is_named && !is_in_place && !has_extension(&copy, TEXT_EXTENSION) {
        copy.as_mut_os_string().push(format!(".{TEXT_EXTENSION}"));
    }
    let bytes = text.map_or(bytes.to_vec(), String::into_bytes);
    regressions::add(launcher.target(), (source, &copy), &bytes, &needs, meaning.as_ref())?;
    let variable = match failure {
        Some(_) => inspect::under_stack_of(&needs, || needed_variable(&mut launcher, file))?,
        None => None,
    };
    Ok(Kept { needs, failure, variable, file: copy, bytes, unmarked: None })
}
