//! Runs inputs with their lines counted.

use super::files::File;
use super::profile::{self, Profiles};
use super::stacks::Stacks;
use super::{lines, owners};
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
    /// Those of them that failed.
    pub failures: Vec<Failure>,
    /// Why some inputs could not be run.
    pub missed: Option<Error>,
    /// The profile of those that passed, if any did.
    passed: Option<PathBuf>,
    all: PathBuf,
    _folder: TempDir,
}

impl Measurement {
    /// Has targets that share a binary each run some files and folders. Gives nothing if there are none.
    pub fn take(runs: &[(Launcher, Vec<PathBuf>)]) -> Result<Option<Self>> {
        let folder = tempfile::tempdir().context(NO_ROOM)?;
        let all = folder.path().join("all");
        let (mut passed, mut failures, mut missed) = (Vec::new(), Vec::new(), None);
        for (launcher, paths) in runs {
            let (files, failed, error) = count(launcher, paths, &all)?;
            passed.push(files);
            failures.extend(failed);
            missed = missed.or(error);
        }
        let total: usize = passed.iter().map(Vec::len).sum();
        let inputs = (total + failures.len()) as u64;
        if inputs == 0 {
            return missed.map_or(Ok(None), Err);
        }
        // Only their counts are exact.
        let apart = (!failures.is_empty()).then(|| folder.path().join("passed"));
        for (number, ((launcher, _), files)) in
            runs.iter().zip(&passed).enumerate().filter(|it| !it.1 .1.is_empty())
        {
            let Some(profile) = &apart else { break };
            let links = folder.path().join(number.to_string());
            link(files, &links).context(NO_ROOM)?;
            count(launcher, &[links], profile)?;
        }
        let passed = (total > 0).then(|| apart.unwrap_or(all.clone()));
        Ok(Some(Self { inputs, failures, missed, passed, all, _folder: folder }))
    }

    /// The counts of the user's own sources.
    pub fn files(&self, invocation: &Invocation, binary: &Binary) -> Result<Vec<File>> {
        let owners = owners::of_sources(binary, &invocation.settings);
        let is_own = |path: &Path| owners.contains_key(path);
        let mut files = Vec::new();
        let (project, stacks) =
            (invocation.target.project, &Stacks::of(invocation.target.project, &self.failures));
        let profiles = Profiles { passed: self.passed.as_deref(), all: &self.all, stacks };
        for (path, counts) in profile::read(project, binary, profiles, is_own)? {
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
