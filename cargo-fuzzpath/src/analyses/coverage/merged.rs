//! The counts of one target, or of several taken together.

use super::files::File;
use super::measurement::Measurement;
use crate::analyses::blockers::{self, Blocker, Code};
use crate::base::text;
use crate::common::failure::Failure;
use crate::common::timeline::Census;
use crate::launch::{LaunchOptions, Launcher, Stdout};
use crate::project::Target;
use anyhow::{ensure, Error, Result};
use std::collections::BTreeSet;
use std::path::PathBuf;

/// Those counts.
#[derive(Default)]
pub struct Merged<'a> {
    /// How many inputs were counted.
    pub inputs: u64,
    /// Those that failed, each with a target of its project.
    pub failures: Vec<(Target<'a>, Failure)>,

    /// Why some inputs could not be run.
    pub missed: Option<Error>,
    /// What each target's steps exercised.
    pub censuses: Vec<(Target<'a>, Census)>,
    /// Sorted by package and path.
    pub files: Vec<File>,
    /// All the sources of their binaries, by their canonical paths.
    pub sources: BTreeSet<PathBuf>,
    /// The targets of each binary, with their inputs.
    groups: Vec<Vec<(Target<'a>, Vec<PathBuf>)>>,
}

/// Those of some targets, each with its files and folders.
pub fn of<'a>(
    mut targets: Vec<(Target<'a>, Vec<PathBuf>)>,
    options: &'a LaunchOptions,
    stdout: Stdout,
) -> Result<Merged<'a>> {
    let grower = match &targets[..] {
        [(only, _)] => vec!["run".to_owned(), only.label()],
        _ => ["run", "--all", "--time", "1min"].map(String::from).into(),
    };
    let (mut merged, mut group) = (Merged::default(), Vec::<(Launcher, _)>::new());
    targets.sort_by_key(|(target, _)| target.source());
    for (target, inputs) in targets.into_iter().filter(|it| !it.1.is_empty()) {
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
    let command =
        text::command(["cargo", "fuzzpath"].into_iter().chain(grower.iter().map(String::as_str)));
    ensure!(
        merged.inputs > 0,
        "there are no inputs to run\nGrow a corpus with `{command}`, or name a folder of inputs."
    );
    Ok(merged)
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
        self.censuses.extend(runs.iter().map(|it| it.0.target()).zip(measurement.censuses));
        self.sources
            .extend(launcher.binary().own_sources().filter_map(|it| it.canonicalize().ok()));

        self.failures
            .extend(measurement.failures.into_iter().map(|failure| (launcher.target(), failure)));
        self.missed = self.missed.take().or(measurement.missed);
        Ok(())
    }
}
