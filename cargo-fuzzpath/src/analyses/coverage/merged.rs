//! The counts of one target, or of several taken together.

use super::files::File;
use super::measurement::Measurement;
use crate::analyses::blockers::{self, Blocker, Code};
use crate::base::text;
use crate::common::failure::Failure;
use crate::launch::{LaunchOptions, Launcher, Stdout};
use crate::project::Target;
use anyhow::{ensure, Error, Result};
use std::path::PathBuf;

/// Those counts.
#[derive(Default)]
pub struct Merged<'a> {
    /// How many inputs were counted.
    pub inputs: u64,
    /// Those that failed, each with a target of its project. They are counted only if all of a binary's did.
    pub failures: Vec<(Target<'a>, Failure)>,
    pub has_any_passed: bool,
    /// Why some inputs could not be run.
    pub missed: Option<Error>,
    /// Sorted by package and path.
    pub files: Vec<File>,
    /// The targets of each binary, with their inputs.
    groups: Vec<Vec<(Target<'a>, Vec<PathBuf>)>>,
}

/// Those of these inputs, or else of the target's seeds and corpus.
pub fn of_one<'a>(
    target: Target<'a>,
    inputs: &[PathBuf],
    options: &'a LaunchOptions,
    stdout: Stdout,
) -> Result<Merged<'a>> {
    let (inputs, mut merged) = (
        if inputs.is_empty() { target.input_folders() } else { inputs.to_vec() },
        Merged::default(),
    );
    if !inputs.is_empty() {
        merged.add(&[(Launcher::build_counting_lines(target, options, stdout)?, inputs)])?;
    }
    merged.unless_empty(&["run", &target.label()])
}

/// Those of the seeds and corpora of all these targets.
pub fn of_all<'a>(
    targets: &[Target<'a>],
    options: &'a LaunchOptions,
    stdout: Stdout,
) -> Result<Merged<'a>> {
    let (mut merged, mut group) = (Merged::default(), Vec::<(Launcher, _)>::new());
    let mut targets = Vec::from_iter(
        targets.iter().map(|&it| (it, it.input_folders())).filter(|it| !it.1.is_empty()),
    );
    targets.sort_by_key(|(target, _)| target.source());
    for (target, inputs) in targets {
        let launcher =
            match group.last().map(|(last, _)| last.sibling(target)).transpose()?.flatten() {
                Some(shared) => shared,
                None => {
                    merged.add(&std::mem::take(&mut group))?;
                    Launcher::build_counting_lines(target, options, stdout)?
                }
            };
        group.push((launcher, inputs));
    }
    merged.add(&group)?;
    merged.unless_empty(&["hunt"])
}

impl<'a> Merged<'a> {
    /// What keeps the same inputs from more code. It takes the builds that a search uses.
    pub fn blockers(&self, options: &'a LaunchOptions, stdout: Stdout) -> Result<Vec<Blocker<'a>>> {
        const MOST: usize = 5;
        let mut binaries = Vec::new();
        for group in &self.groups {
            let mut launchers = Vec::new();
            for (target, _) in group {
                launchers.push(Launcher::after(launchers.last(), *target, options, stdout)?);
            }
            let runs = launchers.iter().zip(group.iter().map(|it| it.1.as_slice()));
            binaries.push(Code::run_by(&Vec::from_iter(runs))?);
        }
        Ok(blockers::find(&binaries, MOST))
    }

    fn add(&mut self, runs: &[(Launcher<'a>, Vec<PathBuf>)]) -> Result<()> {
        let Some(((launcher, _), measurement)) = runs.first().zip(Measurement::take(runs)?) else {
            return Ok(());
        };
        for file in measurement.files(launcher.invocation(), launcher.binary())? {
            match self
                .files
                .binary_search_by(|it| (&it.package, &it.path).cmp(&(&file.package, &file.path)))
            {
                Ok(at) => self.files[at].add(file),
                Err(at) => self.files.insert(at, file),
            }
        }
        self.groups.push(
            runs.iter().map(|(launcher, paths)| (launcher.target(), paths.clone())).collect(),
        );
        self.inputs += measurement.inputs;
        self.has_any_passed |= measurement.has_any_passed;
        self.failures
            .extend(measurement.failures.into_iter().map(|failure| (launcher.target(), failure)));
        self.missed = self.missed.take().or(measurement.missed);
        Ok(())
    }

    fn unless_empty(self, grower: &[&str]) -> Result<Self> {
        let command = text::command(["cargo", "fuzzpath"].iter().chain(grower));
        ensure!(self.inputs > 0, "there are no inputs to run\nGrow a corpus with `{command}`, or name a folder of inputs.");
        Ok(self)
    }
}
