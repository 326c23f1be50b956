//! `coverage`: show which lines of the user's crates a corpus runs.

use super::shared::{destination, Command};
use crate::analyses::coverage::{self, Merged};
use crate::base::{interrupt, log, Outcome};
use crate::launch::LaunchOptions;
use crate::project::{selection, Project, Target};
use crate::report::{self, Output};
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

/// Show which lines of your crates a corpus runs, and what blocks the search
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath coverage [OPTIONS] [TARGET] [CORPUS | FILE]...")]
#[command(alias = "cov")]
pub struct Coverage {
    /// The target, unless there is only one; then folders or files [default: its corpus and seeds]
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    words: Vec<PathBuf>,
    /// Count the corpora and seeds of every target together
    #[arg(long, conflicts_with = "words")]
    all: bool,
    /// Write the sources with their counts as one page [default: fuzz/coverage/TARGET/index.html]
    #[arg(long, value_name = "FILE")]
    html: Option<Option<PathBuf>>,
    /// Write the counts in LCOV's format
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Coverage {
    fn run(self, out: Output) -> Result<Outcome> {
        let launch = &self.launch;
        if self.all {
            let projects = launch.build.location.in_scope()?;
            let html =
                self.prepare(self.html.clone(), projects[0].page("index.html"), &projects[0], &[])?;
            let targets = Vec::from_iter(projects.iter().flat_map(Project::targets));
            return self.report(
                out,
                None,
                coverage::of_all(&targets, launch, out.for_target())?,
                html,
            );
        }
        let (html, words) =
            destination::apart_from_target(&self.html, &self.words, &launch.build.location);
        let project = selection::project(&launch.build.location, &words)?;
        let (target, inputs) = selection::target_and_paths(&project, &words)?;
        let html = self.prepare(html, target.page("index.html"), &project, &inputs)?;
        self.report(
            out,
            Some(target),
            coverage::of_one(target, &inputs, launch, out.for_target())?,
            html,
        )
    }
}

impl Coverage {
    /// Checks where the reports are to go, and gives the page's file.
    fn prepare(
        &self,
        html: destination::Html,
        usual: PathBuf,
        project: &Project,
        inputs: &[PathBuf],
    ) -> Result<Option<PathBuf>> {
        let html = destination::page(html, usual, project, inputs)?;
        self.lcov
            .iter()
            .try_for_each(|file| destination::prepare("--lcov", file, project, inputs))?;
        Ok(html)
    }

    fn report<'a>(
        &'a self,
        out: Output,
        target: Option<Target>,
        merged: Merged<'a>,
        html: Option<PathBuf>,
    ) -> Result<Outcome> {
        let title = target.map_or("all targets".to_owned(), Target::label);
        report::coverage::warn_of_failures(&merged);
        report::coverage::print(out, &title, merged.inputs, &merged.files);
        let blockers = match merged.blockers(&self.launch, out.for_target()) {
            Err(error) if !interrupt::has_happened() => {
                log::warning(&format!("cannot tell what blocks the search: {error:#}"));
                Vec::new()
            }
            found => found.inspect(|it| report::coverage::print_blockers(out, it))?,
        };
        if let Some(file) = &html {
            destination::write(
                file,
                &report::coverage::page(&title, merged.inputs, &merged.files, &blockers),
            )?;
            report::coverage::page_written(out, file);
        }
        if let Some(file) = &self.lcov {
            destination::write(file, &report::coverage::tracefile(&merged.files))?;
        }
        report::coverage::conclude(out, target, &merged, &blockers);
        merged.missed.map_or(Ok(Outcome::Done), Err)
    }
}
