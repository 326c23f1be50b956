//! Marks a failure as known, or gives it a verdict.

use super::examination::{examine, meaning, Examined, Given};
use crate::analyses::inputs::Inputs;
use crate::analyses::inspect;
use crate::base::{disk, text};
use crate::common::failure::Failure;
use crate::project::store::marks::{Mark, Ruling, Verdict};
use crate::project::store::sightings::Sighting;
use anyhow::{ensure, Context, Result};
use std::path::{Path, PathBuf};

/// Marks the failure of a file that holds these `bytes`. Gives that, and the files to commit.
pub fn mark(
    given: Given,
    (file, bytes): (&Path, &[u8]),
    name: &Path,
    ruling: &Ruling,
) -> Result<(Failure, Vec<PathBuf>)> {
    let target = given.0;
    ensure!(target.is_hunted() || ruling.verdict.is_none(), "only the failures of the targets that `hunt` writes have verdicts\nIn `{}`, return early from an input that breaks a precondition.", target.name);
    examine(given, (file, bytes), |Examined { launcher, needs, failure }| {
        let failure = failure.with_context(|| format!("{} does not fail\nName an input that has just been reported. Plain `keep` takes one that is fixed.", text::path(file)))?;
        ensure!(!failure.is_memory_error() || ruling.verdict.is_none(), "a memory error from safe calls is always a bug, and takes no verdict\nIf callers must keep a rule to avoid it, make the function `unsafe`.");
        let earlier = Mark::find(target, bytes)?;
        let old = earlier.as_ref().map(|it| it.ruling.clone()).unwrap_or_default();
        let mark = Mark {
            file: earlier.map_or(target.known().join(name), |it| it.file),
            ruling: Ruling {
                verdict: ruling.verdict.or(old.verdict),
                known: ruling.known.clone().or(old.known),
            },
            sighting: Sighting::of(target.project, &failure),
        };
        let files = mark.write(target, bytes, &needs, meaning(&launcher, file, bytes)?.as_ref())?;
        // `test` would fail on an artifact, and `run` would pass over a precondition.
        let other = ruling.verdict.map(|it| {
            if it == Verdict::Bug {
                target.preconditions()
            } else {
                target.artifacts()
            }
        });
        for stored in Inputs::at(other.as_ref().filter(|it| it.is_dir())).files {
            if inspect::failure(&launcher, &stored)?.is_some_and(|it| it.is_same_as(&failure)) {
                disk::remove(&stored)?;
            }
        }
        Ok((failure, files))
    })
}
