//! Runs inputs with their lines counted.

use super::files::File;
use super::profile::{self, Profiles};
use super::stacks::Stacks;
use super::{lines, owners};
use crate::base::units::counted;
use crate::base::{log, sys, Outcome};
use crate::common::events::Event;
use crate::common::failure::{Failure, Kind};
use crate::common::timeline::Census;
use crate::compile::Binary;
use crate::launch::{Grouping, Invocation, Job, Launcher};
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
    /// What the steps of each run's target exercised.
    pub censuses: Vec<Census>,
    /// Why some inputs could not be run.
    pub missed: Option<Error>,
    /// The profile of those that passed, and that of the others, if there are any.
    profiles: [Option<PathBuf>; 2],
    _folder: TempDir,
}

impl Measurement {
    /// Has targets that share a binary each run some files and folders. Gives nothing if there are none.
    pub fn take(runs: &[(Launcher, Vec<PathBuf>)]) -> Result<Option<Self>> {
        let folder = tempfile::tempdir().context(NO_ROOM)?;
        let [all, passed, failed] =
            ["all", "passed", "failed"].map(|name| folder.path().join(name));
        let (mut outcomes, mut censuses, mut missed) = (Vec::new(), Vec::new(), None);
        for (launcher, paths) in runs {
            let mut census = Census::default();
            let (files, failures, error) =
                count(launcher, paths, Grouping::Together, (&all, &mut census))?;
            censuses.push(census);
            outcomes.push((launcher, files, failures));
            missed = missed.or(error);
        }
        let failures = Vec::from_iter(outcomes.iter().flat_map(|it| it.2.clone()));
        let inputs = (outcomes.iter().map(|it| it.1.len()).sum::<usize>() + failures.len()) as u64;
        if inputs == 0 {
            return missed.map_or(Ok(None), Err);
        }
        if failures.is_empty() {
            return Ok(Some(Self {
                inputs,
                failures,
                censuses,
                missed,
                profiles: [Some(all), None],
                _folder: folder,
            }));
        }
        // Only the counts of runs that pass are exact. The others' can be mended if each has run just once.
        for (launcher, files, failures) in &outcomes {
            let files_of = |is_hang: bool| {
                Vec::from_iter(
                    failures
                        .iter()
                        .filter(|it| (it.kind() == Kind::Timeout) == is_hang)
                        .flat_map(|it| it.file.clone()),
                )
            };
            let parts = [
                (*launcher, files, Grouping::Together, &passed),
                (launcher, &files_of(false), Grouping::Alone, &failed),
                (&launcher.hurried(), &files_of(true), Grouping::Alone, &failed),
            ];
            for (launcher, files, grouping, profile) in
                parts.into_iter().filter(|it| !it.1.is_empty())
            {
                let links = link(files, folder.path()).context(NO_ROOM)?;
                count(launcher, &[links], grouping, (profile, &mut Census::default()))?;
            }
        }
        let profiles = [passed, failed].map(|it| Some(it).filter(|it| it.exists()));
        Ok(Some(Self { inputs, failures, censuses, missed, profiles, _folder: folder }))
    }

    /// The counts of the user's own sources.
    pub fn files(&self, invocation: &Invocation, binary: &Binary) -> Result<Vec<File>> {
        let owners = owners::of_sources(binary, &invocation.settings);
        let is_own = |path: &Path| owners.contains_key(path);
        let mut files = Vec::new();
        let (project, stacks) =
            (invocation.target.project, &Stacks::of(invocation.target.project, &self.failures));
        let profiles = Profiles {
            passed: self.profiles[0].as_deref(),
            failed: self.profiles[1].as_deref(),
            stacks,
        };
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

/// Runs inputs with the counts going to the folder `profile` and to `steps`. Gives those that passed, the failures,
/// and why any others were not run.
fn count(
    launcher: &Launcher,
    paths: &[PathBuf],
    grouping: Grouping,
    (profile, steps): (&Path, &mut Census),
) -> Result<(Vec<PathBuf>, Vec<Failure>, Option<Error>)> {
    let (mut passed, mut failures, mut is_done) = (Vec::new(), Vec::new(), false);
    std::fs::create_dir_all(profile).context(NO_ROOM)?;
    let outcome = launcher.run(Job::CountLines { paths, grouping, profile }, |event| match event {
        Event::Progress { status } => {
            launcher.status_line().show(format!("{} so far", counted(status.runs, "input")))
        }
        Event::Passed { file, .. } => passed.push(file),
        Event::Found { failure } => failures.push(failure),
        Event::Counted { census } => steps.add(census),
        Event::Done { .. } => is_done = true,
        _ => {}
    });
    match outcome {
        Ok(Outcome::Interrupted) => bail!("the target was told to stop"),
        Err(error) if !is_done => Err(error),
        ended => Ok((passed, failures, ended.err())),
    }
}

/// Makes a new folder below this one that stands for these files, which may be too many for a command line.
fn link(files: &[PathBuf], parent: &Path) -> std::io::Result<PathBuf> {
    let folder = tempfile::tempdir_in(parent)?.keep();
    let link = |(index, file): (usize, &PathBuf)| {
        // The extension tells a text from bytes.
        let name =
            Path::new(&index.to_string()).with_extension(file.extension().unwrap_or_default());
        sys::symlink(file, folder.join(name))
    };
    files.iter().enumerate().try_for_each(link).map(|()| folder)
}
