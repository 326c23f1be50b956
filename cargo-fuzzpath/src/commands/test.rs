//! `test`: run every stored input, as a gate for CI.

use crate::analyses::inspect;
use crate::base::escape::harmless;
use crate::base::events::{Event, Finding, Input};
use crate::base::units::counted;
use crate::base::{interrupt, log, text, Outcome};
use crate::cli::Test;
use crate::launch::{Grouping, Job, Launcher};
use crate::output::{json, stdout};
use crate::project::selection;
use crate::project::store::regressions;
use crate::project::store::values::Record;
use crate::report;
use anyhow::{Context, Result};
use console::style;
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// How many lines of an old or a new value a warning shows.
const SHOWN_LINES: usize = 12;

pub fn test(arguments: &Test) -> Result<Outcome> {
    let (name, launch) = (arguments.target.as_deref(), &arguments.launch);
    let projects = selection::one_or_all(&launch.build.location, name)?;
    let mut has_failed = false;
    let mut is_incomplete = name.is_none() && projects[0].project.is_beside_unreadable;
    let mut go_on = |error: anyhow::Error| {
        if interrupt::has_happened() {
            return Err(error);
        }
        stdout::error(&error);
        is_incomplete = true;
        Ok(())
    };
    for selected in projects {
        regressions::warn_of_strays(&selected.project);
        let built = Launcher::build_each(&selected, launch, json::stdout()).map(Some);
        for launcher in built.or_else(|error| go_on(error).map(|()| None))?.into_iter().flatten() {
            let mut tally = Tally::default();
            let ended = tally.run_all(&launcher);
            has_failed |= tally.failed > 0;
            match ended.with_context(|| format!("cannot test `{}`", launcher.target().label())) {
                Ok(()) => tally.print(&launcher),
                Err(error) => go_on(error)?,
            }
        }
    }
    Ok(Outcome::of_targets(has_failed, is_incomplete))
}

/// What has come of one target's files.
#[derive(Default)]
struct Tally {
    files: u64,
    failed: u64,
    rejected: u64,
    changed: u64,
    /// The failures that have had a full report.
    described: BTreeSet<String>,
}

impl Tally {
    fn run_all(&mut self, launcher: &Launcher) -> Result<()> {
        let target = launcher.target();
        // A saved failure gets a fresh process, as when it was confirmed.
        for folder in [target.regressions(), target.artifacts()] {
            for file in self.replay(launcher, Grouping::Alone, std::slice::from_ref(&folder))? {
                self.check_value(launcher, &folder, &file)?;
            }
        }
        self.replay(launcher, Grouping::Together, &[target.seeds(), target.corpus()]).map(drop)
    }

    /// Runs the files in these folders, and returns those that had an event of their own.
    fn replay(
        &mut self,
        launcher: &Launcher,
        grouping: Grouping,
        folders: &[PathBuf],
    ) -> Result<Vec<PathBuf>> {
        let folders: Vec<PathBuf> = folders.iter().filter(|path| path.is_dir()).cloned().collect();
        let mut files = Vec::new();
        if folders.is_empty() {
            return Ok(files);
        }
        let outcome =
            launcher.run(Job::Replay { paths: &folders, grouping }, |event| match event {
                Event::Progress { status } => launcher.status_line().show(format!(
                    "{}: {} so far",
                    launcher.target().name,
                    counted(self.files + status.runs, "file")
                )),
                Event::Passed { file, .. } => files.push(file),
                Event::Skipped { file, steps } => launcher
                    .status_line()
                    .interject(|| report::timeline::warn_of_skipped(&file, steps)),
                Event::Found { finding } => {
                    launcher.status_line().interject(|| self.fail(launcher, &finding));
                    files.extend(finding.file);
                }
                Event::Done { status } => {
                    self.files += status.runs;
                    self.rejected += status.rejected;
                }
                _ => {}
            })?;
        anyhow::ensure!(outcome != Outcome::Interrupted, "the target was told to stop");
        Ok(files)
    }

    /// Gives the first file with each failure a full report, and the others a line.
    fn fail(&mut self, launcher: &Launcher, finding: &Finding) {
        self.failed += 1;
        json::result("failure", json::finding(launcher, finding));
        let headline = report::headline(launcher, finding);
        if self.described.insert(headline.clone()) {
            report::describe(launcher, finding);
            let regressions = launcher.target().regressions();
            let is_kept = finding.file.as_ref().is_some_and(|file| file.starts_with(regressions));
            let steps = [("Reproduce", "run"), ("Minimize", "tmin"), ("Keep", "keep")];
            report::next_steps(launcher, finding, &steps[..if is_kept { 2 } else { 3 }]);
            return stdout::result("");
        }
        let file = finding.file.as_deref().map(text::path).unwrap_or_default();
        stdout::result(format_args!("{} {file}: {headline}", style("FAILED:").red().bold()));
    }

    /// Warns if a saved input no longer decodes to the value that was recorded for it.
    fn check_value(&mut self, launcher: &Launcher, folder: &Path, file: &Path) -> Result<()> {
        let record = std::fs::read(file).ok().and_then(|bytes| Record::find(folder, &bytes));
        let Some(record) = record.filter(|_| !interrupt::has_happened()) else { return Ok(()) };
        let Some(now) = inspect::decode(launcher, file)?.filter(|now| !record.holds_for(now))
        else {
            return Ok(());
        };
        self.changed += 1;
        warn_of_change(file, &record, &now);
        json::result(
            "changed_value",
            json!({
                "target": launcher.target().name,
                "file": json::path(file),
                "old": record.value,
                "new": now.debug,
            }),
        );
        Ok(())
    }

    fn print(&self, launcher: &Launcher) {
        let Self { files, failed, rejected, changed, .. } = *self;
        let target = launcher.target().label();
        json::result(
            "tested",
            json!({
                "package": launcher.target().project.package,
                "target": launcher.target().name,
                "files": files,
                "failed": failed,
                "rejected": rejected,
                "changed": changed,
            }),
        );
        let verdict = match (files, failed) {
            (0, _) => "no seeds, corpus or saved failures to run".to_owned(),
            (_, 0) => format!("{} passed", counted(files, "file")),
            _ => format!("{failed} of {} failed", counted(files, "file")),
        };
        let asides = [(rejected, "rejected by the target"), (changed, "with a changed value")];
        let asides = asides.iter().filter(|(count, _)| *count > 0);
        let asides: String = asides.map(|(count, what)| format!(", {count} {what}")).collect();
        stdout::result(format_args!("{}: {verdict}{asides}", harmless(&target)));
    }
}

fn warn_of_change(file: &Path, record: &Record, now: &Input) {
    let excerpt = |value: &str| {
        let cut = value.lines().nth(SHOWN_LINES).map(|_| "…");
        let lines = value.lines().take(SHOWN_LINES).chain(cut);
        lines
            .map(|line| format!("\n    {}", console::truncate_str(line, 200, "…")))
            .collect::<String>()
    };
    let new = match &now.debug {
        Some(value) => excerpt(value),
        None if now.is_undecodable => " nothing: the bytes do not decode".to_owned(),
        None => excerpt(&report::value(now, 200)),
    };
    log::warning(&format!(
        "{} now decodes to another value, so it may no longer test its failure\n  \
         Saved as:{}\n  Now:{new}\n  \
         The target's type has changed. Fuzz for a new input, or accept this value by deleting {}.",
        text::path(file),
        excerpt(&record.value),
        text::path(&record.file)
    ));
}
