//! The options that fit a command to a pull request, and the end of its report.

use crate::analyses::coverage::{self, Merged, Reach};
use crate::analyses::inventory::Row;
use crate::base::{disk, interrupt, log, Outcome};
use crate::launch::{LaunchOptions, Stdout};
use crate::project::revision::Since;
use crate::project::{Location, Project, Target};
use crate::report::changes::Findings;
use crate::report::{github, Output};
use anyhow::{Context, Result};
use clap::Args;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Those options.
#[derive(Args)]
pub struct Review {
    /// Attend to what has changed since this git revision; only a failure that is new counts
    #[arg(long, value_name = "REV")]
    pub since: Option<String>,
    /// Add a summary in Markdown to this file
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Print annotations for GitHub Actions
    #[arg(long)]
    annotations: bool,
}

impl Review {
    /// Checks the options before any work is done, and reads the revision if one is named.
    pub fn begin(&self, out: Output, location: &Location) -> Result<Option<Since>> {
        if self.annotations {
            github::suspend_commands(out);
        }
        if let Some(file) = &self.markdown {
            let projects = location.all().unwrap_or_default();
            projects.iter().try_for_each(|project| {
                super::destination::prepare("--markdown", file, project, &[])
            })?;
            append(file, "")?;
        }
        let here = location
            .fuzz_dir
            .clone()
            .filter(|it| it.is_dir())
            .map_or_else(|| location.start(), Ok)?;
        let find = |name: &String| {
            Since::find(name, &here).or_else(|_| Since::find(name, &location.start()?))
        };
        self.since.as_ref().map(find).transpose()
    }

    /// Ends the report of a command that has come to these rows, unless it looks for no failures.
    pub fn conclude(
        &self,
        out: Output,
        (command, outcome): (&str, Outcome),
        rows: Option<&[Row]>,
        findings: Option<&Findings>,
    ) -> Result<Outcome> {
        let has_open = rows.unwrap_or_default().iter().any(Row::counts);
        let outcome =
            if has_open && outcome == Outcome::Done { Outcome::TargetFailed } else { outcome };
        findings.inspect(|it| it.print(out, rows));
        if self.annotations {
            github::annotate(out, rows.unwrap_or_default(), findings);
        }
        if let Some(file) = &self.markdown {
            append(file, &github::summary(command, outcome, rows, findings))?;
        }
        Ok(outcome)
    }
}

fn append(file: &Path, text: &str) -> Result<()> {
    let opened = File::options().append(true).create(true).open(file);
    opened
        .and_then(|mut it| it.write_all(text.as_bytes()))
        .with_context(|| disk::cannot_write(file))
}

/// What some counts say of the changed lines. The sources of these `projects` need be part of no target.
pub fn reach_of(since: &Since, merged: &Merged, projects: &[&Project]) -> Reach {
    let is_linked = |file: &Path| {
        merged.sources.contains(file) || projects.iter().any(|it| file.starts_with(&it.folder))
    };
    Reach::of(&since.changes, &merged.files, since.revision.root(), &is_linked)
}

/// The same for these inputs and the stored failures of the `affected` targets, which are counted for it.
pub fn count_changed<'a>(
    since: &Since,
    affected: Vec<(Target<'a>, Vec<PathBuf>)>,
    projects: &[&Project],
    (options, stdout): (&'a LaunchOptions, Stdout),
) -> Option<Reach> {
    if affected.is_empty() {
        return Some(reach_of(since, &Merged::default(), projects));
    }
    (!interrupt::has_happened())
        .then(|| log::note("Counting the changed lines that were reached"))?;
    let inputs = affected
        .into_iter()
        .map(|(target, inputs)| (target, coverage::with_failures(target, inputs)));
    let merged = coverage::of(inputs.collect(), options, stdout);
    let merged =
        merged.inspect_err(|error| log::warning(&format!("cannot count lines: {error:#}"))).ok()?;
    Some(reach_of(since, &merged, projects))
}
