//! Runs the stored inputs of a target.

use super::{inspect, second_opinion};
use crate::base::units::counted;
use crate::base::{disk, interrupt, text, Outcome};
use crate::common::events::Event;
use crate::common::failure::Failure;
use crate::common::timeline::Problem;
use crate::launch::{twin, variant, Grouping, Invocation, Job, LaunchOptions, Launcher, Stdout};
use crate::project::store::needs::Needs;
use crate::project::store::regressions;
use crate::project::store::values::{Form, Record};
use anyhow::{anyhow, ensure, Error, Result};
use std::fs;
use std::path::{Path, PathBuf};

/// How many files are named on one command line.
const MOST_FILES: usize = 256;

/// How many files ran, and what came of them.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub files: u64,
    pub failed: u64,
    pub rejected: u64,
    /// Those that no longer mean what they meant, and the regressions among them.
    pub changed: u64,
    pub disarmed: u64,
    /// Whether some could not be run.
    pub is_incomplete: bool,
}

/// What has just been learnt.
pub enum Remark<'a> {
    /// A file fails.
    Failed(&'a Failure),
    /// A regression or an artifact passes, and means what it meant.
    Passed(&'a Path),
    /// A timeline holds this many steps of kinds that the target no longer has, or a text was not followed.
    Skipped { file: &'a Path, steps: u64, problems: &'a [Problem] },
    /// A file no longer means what was recorded for it.
    Changed { file: &'a Path, record: &'a Record, now: Option<&'a Record> },
    /// A regression passes only with another meaning, which the remark before this one gave.
    Disarmed { file: &'a Path },
    /// Some files could not be run.
    Unrun(Error),
}

/// A run of one target's files, which goes on past all that it can.
pub struct Replay<'a> {
    /// The command line's options, and the target as they build it.
    pub options: &'a LaunchOptions,
    pub launcher: &'a Launcher<'a>,
    pub stdout: Stdout,
    /// Hears each remark, with the way in which its file was run.
    pub listener: &'a mut dyn FnMut(&Invocation, Remark),
    pub totals: Totals,
}

/// The two folders whose files have records.
#[derive(Clone, Copy, PartialEq)]
enum Shelf {
    Regressions,
    Artifacts,
}

/// Files of one folder that need the same.
struct Group {
    shelf: Shelf,
    needs: Needs,
    files: Vec<PathBuf>,
}

/// What a file did when it ran alone.
struct Ran {
    file: PathBuf,
    has_failed: bool,
    skipped: (u64, Vec<Problem>),
}

impl Replay<'_> {
    /// Runs the regressions, artifacts, seeds and corpus. Only Ctrl-C gives an error.
    pub fn everything(&mut self) -> Result<()> {
        let (launcher, target) = (self.launcher, self.launcher.target());
        let mut later = Vec::new();
        for shelf in [Shelf::Regressions, Shelf::Artifacts] {
            let mut files = Vec::new();
            for file in
                self.readable(self.folder(shelf))?.iter().flat_map(|it| regressions::files(it))
            {
                files.extend(self.go_on(file)?);
            }
            let [usual, others] = self.by_needs(shelf, files)?;
            self.run_groups(usual, Some(launcher))?;
            later.extend(others);
        }
        let folders = [self.readable(target.seeds())?, self.readable(target.corpus())?];
        self.run(launcher, Grouping::Together, &Vec::from_iter(folders.into_iter().flatten()))?;
        self.run_groups(later, None)
    }

    /// Runs one of the regressions.
    pub fn regression(&mut self, file: &Path) -> Result<()> {
        let [usual, others] =
            self.by_needs(Shelf::Regressions, vec![std::path::absolute(file)?])?;
        self.run_groups(usual, Some(self.launcher))?;
        self.run_groups(others, None)
    }

    fn folder(&self, shelf: Shelf) -> PathBuf {
        match shelf {
            Shelf::Regressions => self.launcher.target().regressions(),
            Shelf::Artifacts => self.launcher.target().artifacts(),
        }
    }

    /// A folder, if it is there and can be listed.
    fn readable(&mut self, folder: PathBuf) -> Result<Option<PathBuf>> {
        let is_broken_link = |path: &&Path| path.is_symlink() && !path.exists();
        let culprit = folder.ancestors().take(2).find(is_broken_link);
        let listed = match fs::read_dir(&folder) {
            Ok(_) => Ok(folder),
            Err(error) if culprit.is_none() && disk::is_absent(&error) => return Ok(None),
            Err(error) => Err(regressions::not_run(culprit.unwrap_or(&folder), error)),
        };
        self.go_on(listed)
    }

    /// Files in groups that run alike: those that need no other options, and the others.
    fn by_needs(&mut self, shelf: Shelf, files: Vec<PathBuf>) -> Result<[Vec<Group>; 2]> {
        let (folder, settings) = (self.folder(shelf), &self.launcher.invocation().settings);
        let usual = variant::needs_of(self.options, settings, None);
        let mut groups: [Vec<Group>; 2] = Default::default();
        // A file may have come without its record, as from another fuzzer.
        let unrecorded = second_opinion::needing_twin(self.launcher, &files);
        let unrecorded = self.go_on(unrecorded)?.unwrap_or_default();
        for file in files {
            let bytes = fs::read(&file).map_err(|error| regressions::not_run(&file, error));
            let Some(needs) = self.go_on(bytes.and_then(|bytes| Needs::find(&folder, &bytes)))?
            else {
                continue;
            };
            let needs = if unrecorded.contains(&file) { twin::needs(needs) } else { needs };
            let own = variant::with_needs(self.options, &needs);
            let settings = settings.clone().with_sanitizer(own.build.sanitizer);
            let is_other =
                variant::needs_of(&own, &settings.with_limits(own.limits), None) != usual;
            let groups = &mut groups[usize::from(is_other)];
            match groups.iter_mut().find(|group| group.needs == needs) {
                Some(group) => group.files.push(file),
                None => groups.push(Group { shelf, needs, files: vec![file] }),
            }
        }
        Ok(groups)
    }

    /// Runs groups with this launcher, or else each with one that is built for it. Every file gets a
    /// fresh process, as when its failure was confirmed.
    fn run_groups(&mut self, groups: Vec<Group>, launcher: Option<&Launcher>) -> Result<()> {
        let target = self.launcher.target();
        for Group { shelf, needs, files } in groups {
            let options = variant::with_needs(self.options, &needs);
            let own = launcher.is_none().then(|| Launcher::build(target, &options, self.stdout));
            let Some(own) = self.go_on(own.transpose())? else { continue };
            let Some(launcher) = own.as_ref().or(launcher) else { continue };
            for files in files.chunks(MOST_FILES) {
                let run = || self.run(launcher, Grouping::Alone, files);
                for ran in inspect::under_stack_of(&needs, run)? {
                    let checked = self.has_changed(launcher, shelf, &ran);
                    match self.go_on(checked)?.filter(|_| !ran.has_failed) {
                        Some(true) => self.disarm(launcher, shelf, &ran.file)?,
                        Some(false) => self.tell(launcher, Remark::Passed(&ran.file)),
                        None => {}
                    }
                }
            }
        }
        Ok(())
    }

    /// Deals with a file that passes only with another meaning.
    fn disarm(&mut self, launcher: &Launcher, shelf: Shelf, file: &Path) -> Result<()> {
        if shelf == Shelf::Artifacts {
            self.go_on::<()>(Err(anyhow!(
                "{} passes only with another meaning, so its failure was not tested\nFuzz for the failure again, and delete this artifact.",
                text::path(file)
            )))?;
        } else {
            self.totals.disarmed += 1;
            self.tell(launcher, Remark::Disarmed { file });
        }
        Ok(())
    }

    /// Runs these files and folders, and returns the files that had an event of their own.
    fn run(
        &mut self,
        launcher: &Launcher,
        grouping: Grouping,
        paths: &[PathBuf],
    ) -> Result<Vec<Ran>> {
        let (mut all, mut skipped) = (Vec::new(), Default::default());
        if paths.is_empty() {
            return Ok(all);
        }
        let outcome = launcher.run(Job::Replay { paths, grouping }, |event| match event {
            Event::Progress { status } => launcher.status_line().show(format!(
                "{}: {} so far",
                launcher.target().name,
                counted(self.totals.files + status.runs, "file")
            )),
            // This comes just before the file's verdict.
            Event::Skipped { steps, problems, .. } => skipped = (steps, problems),
            Event::Passed { file, .. } => {
                let skipped = std::mem::take(&mut skipped);
                all.push(Ran { file, has_failed: false, skipped })
            }
            Event::Found { failure } => {
                self.totals.failed += 1;
                self.tell(launcher, Remark::Failed(&failure));
                let skipped = std::mem::take(&mut skipped);
                all.extend(failure.file.map(|file| Ran { file, has_failed: true, skipped }));
            }
            Event::Done { status, .. } => {
                self.totals.files += status.runs;
                self.totals.rejected += status.rejected;
            }
            _ => {}
        });
        ensure!(self.go_on(outcome)? != Some(Outcome::Interrupted), "the target was told to stop");
        Ok(all)
    }

    /// Whether a file means something else than it did.
    fn has_changed(&mut self, launcher: &Launcher, shelf: Shelf, ran: &Ran) -> Result<bool> {
        let Ran { file, has_failed, skipped: (steps, problems) } = ran;
        let bytes = fs::read(file).map_err(|error| regressions::not_run(file, error))?;
        let Some(record) = Record::find(&self.folder(shelf), &bytes)? else {
            let has_skipped = *steps > 0 || !problems.is_empty();
            if has_skipped {
                self.totals.changed += 1;
                self.tell(launcher, Remark::Skipped { file, steps: *steps, problems });
            }
            return Ok(has_skipped);
        };
        // A timeline that fails has not taken its later steps.
        if *has_failed && record.form != Form::Value {
            return Ok(false);
        }
        let inputs = inspect::decode(launcher, file)?.unwrap_or_default();
        // An artifact's record is of its last input alone.
        let first = if shelf == Shelf::Artifacts { inputs.len().saturating_sub(1) } else { 0 };
        let now = inspect::meaning(launcher, file, &inputs[first..])?;
        let has_changed = !inputs.is_empty() && !record.holds_for(now.as_ref());
        if has_changed {
            self.totals.changed += 1;
            self.tell(launcher, Remark::Changed { file, record: &record, now: now.as_ref() });
        }
        Ok(has_changed)
    }

    /// Tells of an error in place of ending with it, unless the user has interrupted.
    fn go_on<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if !interrupt::has_happened() => {
                self.totals.is_incomplete = true;
                self.tell(self.launcher, Remark::Unrun(error));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn tell(&mut self, launcher: &Launcher, remark: Remark) {
        launcher.status_line().interject(|| (self.listener)(launcher.invocation(), remark));
    }
}
