//! Runs every stored input of a target.

use super::inspect;
use crate::base::units::counted;
use crate::base::{interrupt, Outcome};
use crate::common::events::Event;
use crate::common::failure::{Failure, Input};
use crate::launch::{Grouping, Job, Launcher};
use crate::project::store::values::Record;
use anyhow::{ensure, Result};
use std::path::{Path, PathBuf};

/// How many files ran, and what came of them.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub files: u64,
    pub failed: u64,
    pub rejected: u64,
    pub changed: u64,
}

/// What has just been learnt of one file.
pub enum Remark<'a> {
    /// It fails.
    Failed(&'a Failure),
    /// Its timeline holds this many steps of kinds that the target no longer has.
    Skipped { file: &'a Path, steps: u64 },
    /// It no longer decodes to the value that was recorded for it.
    Changed { file: &'a Path, record: &'a Record, now: &'a Input },
}

/// Runs the regressions, artifacts, seeds and corpus. An error leaves the totals so far.
pub fn stored(launcher: &Launcher, listener: &mut dyn FnMut(Remark)) -> (Result<()>, Totals) {
    let mut replay = Replay { launcher, listener, totals: Totals::default() };
    (replay.run_all(), replay.totals)
}

struct Replay<'a> {
    launcher: &'a Launcher<'a>,
    listener: &'a mut dyn FnMut(Remark),
    totals: Totals,
}

impl Replay<'_> {
    fn run_all(&mut self) -> Result<()> {
        let target = self.launcher.target();
        // A saved failure gets a fresh process, as when it was confirmed.
        for folder in [target.regressions(), target.artifacts()] {
            for file in self.run(Grouping::Alone, std::slice::from_ref(&folder))? {
                self.check_value(&folder, &file)?;
            }
        }
        self.run(Grouping::Together, &[target.seeds(), target.corpus()]).map(drop)
    }

    /// Runs the files in these folders, and returns those that had an event of their own.
    fn run(&mut self, grouping: Grouping, folders: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let folders: Vec<PathBuf> = folders.iter().filter(|path| path.is_dir()).cloned().collect();
        let (launcher, mut files) = (self.launcher, Vec::new());
        if folders.is_empty() {
            return Ok(files);
        }
        let job = Job::Replay { paths: &folders, grouping };
        let outcome = launcher.run(job, |event| match event {
            Event::Progress { status } => launcher.status_line().show(format!(
                "{}: {} so far",
                launcher.target().name,
                counted(self.totals.files + status.runs, "file")
            )),
            Event::Passed { file, .. } => files.push(file),
            Event::Skipped { file, steps } => self.tell(Remark::Skipped { file: &file, steps }),
            Event::Found { failure } => {
                self.totals.failed += 1;
                self.tell(Remark::Failed(&failure));
                files.extend(failure.file);
            }
            Event::Done { status, .. } => {
                self.totals.files += status.runs;
                self.totals.rejected += status.rejected;
            }
            _ => {}
        })?;
        ensure!(outcome != Outcome::Interrupted, "the target was told to stop");
        Ok(files)
    }

    fn check_value(&mut self, folder: &Path, file: &Path) -> Result<()> {
        let record = std::fs::read(file).ok().and_then(|bytes| Record::find(folder, &bytes));
        let Some(record) = record.filter(|_| !interrupt::has_happened()) else { return Ok(()) };
        if let Some(now) =
            inspect::decode(self.launcher, file)?.filter(|now| !record.holds_for(now))
        {
            self.totals.changed += 1;
            self.tell(Remark::Changed { file, record: &record, now: &now });
        }
        Ok(())
    }

    fn tell(&mut self, remark: Remark) {
        self.launcher.status_line().interject(|| (self.listener)(remark));
    }
}
