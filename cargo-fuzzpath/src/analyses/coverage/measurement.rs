//! Runs inputs with their lines counted.

use super::files::File;
use super::{lines, owners, profile};
use crate::base::units::counted;
use crate::base::{log, sys, Outcome};
use crate::common::events::Event;
use crate::common::failure::Failure;
use crate::compile::Binary;
use crate::launch::{Invocation, Job, Launcher};
use anyhow::{bail, Context, Error, Result};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const NO_ROOM: &str = "cannot write temporary files\nCheck the free space in TMPDIR.";

/// The counts that some inputs left.
pub struct Measurement {
    /// How many inputs were counted.
    pub inputs: u64,
    /// Those that failed, which are counted only if all did.
    pub failures: Vec<Failure>,
    pub has_any_passed: bool,
    /// Why some inputs could not be run.
    pub missed: Option<Error>,
    profile: PathBuf,
    _folder: TempDir,
}

impl Measurement {
    /// Has targets that share a binary each run some files and folders. Gives nothing if there are none.
    pub fn take(runs: &[(Launcher, Vec<PathBuf>)]) -> Result<Option<Self>> {
        let folder = tempfile::tempdir().context(NO_ROOM)?;
        let mut profile = folder.path().join("all");
        let (mut passed, mut failures, mut missed) = (Vec::new(), Vec::new(), None);
        for (launcher, paths) in runs {
            let (files, failed, error) = count(launcher, paths, &profile)?;
            passed.push(files);
            failures.extend(failed);
            missed = missed.or(error);
        }
        let total = passed.iter().map(Vec::len).sum();
        let inputs = match (total, failures.len()) {
            (0, 0) => return missed.map_or(Ok(None), Err),
            (0, all) | (all, 0) => all,
            // Most counts are derived from others, so a run that dies spoils its neighbours'.
            _ => {
                profile = folder.path().join("passed");
                let again = |(((launcher, _), passed), number): (
                    (&(Launcher, _), &Vec<PathBuf>),
                    usize,
                )| {
                    let links = folder.path().join(number.to_string());
                    link(passed, &links).context(NO_ROOM)?;
                    Ok(count(launcher, &[links], &profile)?.0.len())
                };
                runs.iter()
                    .zip(&passed)
                    .filter(|it| !it.1.is_empty())
                    .zip(0..)
                    .map(again)
                    .sum::<Result<usize>>()?
            }
        };
        let (inputs, has_any_passed) = (inputs as u64, total > 0);
        Ok(Some(Self { inputs, failures, has_any_passed, missed, profile, _folder: folder }))
    }

    /// The counts of the user's own sources.
    pub fn files(&self, invocation: &Invocation, binary: &Binary) -> Result<Vec<File>> {
        let owners = owners::of_sources(binary, &invocation.settings);
        let is_own = |path: &Path| owners.contains_key(path);
        let mut files = Vec::new();
        for (path, counts) in
            profile::read(invocation.target.project, binary, &self.profile, is_own)?
        {
            files.push(File {
                package: owners[&path].clone(),
                path,
                lines: lines::count(&counts.regions),
                functions: counts.functions.into_values().collect(),
            });
        }
        if files.is_empty() {
            log::warning("there is no code of your own to count; check `exclude-from-coverage`");
        }
        Ok(files)
    }
}

/// Runs inputs with the counts going to the folder `profile`. Gives those that passed, the failures,
/// and why any others were not run.
fn count(
    launcher: &Launcher,
    paths: &[PathBuf],
    profile: &Path,
) -> Result<(Vec<PathBuf>, Vec<Failure>, Option<Error>)> {
    let (mut passed, mut failures, mut is_done) = (Vec::new(), Vec::new(), false);
    std::fs::create_dir_all(profile).context(NO_ROOM)?;
    let outcome = launcher.run(Job::CountLines { paths, profile }, |event| match event {
        Event::Progress { status } => {
            launcher.status_line().show(format!("{} so far", counted(status.runs, "input")))
        }
        Event::Passed { file, .. } => passed.push(file),
        Event::Found { failure } => failures.push(failure),
        Event::Done { .. } => is_done = true,
        _ => {}
    });
    match outcome {
        Ok(Outcome::Interrupted) => bail!("the target was told to stop"),
        Err(error) if !is_done => Err(error),
        ended => Ok((passed, failures, ended.err())),
    }
}

/// Makes a folder that stands for these files, which may be too many for a command line.
fn link(files: &[PathBuf], folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir(folder)?;
    let link = |(index, file): (usize, _)| sys::symlink(file, folder.join(index.to_string()));
    files.iter().enumerate().try_for_each(link)
}
