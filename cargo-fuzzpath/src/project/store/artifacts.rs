//! The records beside a target's artifacts: what each input meant, how it failed, and the options that it failed under.

use super::needs::{self, Needs};
use super::sightings::{self, Sighting};
use super::values::{self, Form, Record};
use crate::base::disk;
use crate::common::failure::Failure;
use crate::project::package::Project;
use anyhow::Result;
use std::path::Path;

/// How the name of an input that only breaks a precondition starts.
pub const PRECONDITION: &str = "precondition";

/// Writes them for a failure's input, if that has just been saved in this folder.
pub fn record(project: &Project, folder: &Path, failure: &Failure, needs: &Needs) -> Result<()> {
    let is_there = failure.file.as_ref().is_some_and(|file| file.starts_with(folder));
    if !failure.is_just_saved || !is_there {
        return Ok(());
    }
    let (bytes, meaning) = (&failure.input.bytes, Record::of(std::slice::from_ref(&failure.input)));
    needs.write(folder, bytes)?;
    Sighting::of(project, failure).write(folder, bytes)?;
    meaning.filter(|it| it.form == Form::Value).map_or(Ok(()), |it| it.write(folder, bytes))
}

/// Removes those of an input that is no longer kept.
pub fn forget(folder: &Path, bytes: &[u8]) {
    let _ = [needs::path, values::path, sightings::path].map(|it| disk::remove(&it(folder, bytes)));
}
