//! `coverage`: show which lines of the user's crates a corpus runs.

use super::shared::review::{self, Review};
use super::shared::{destination, Command};
use crate::analyses::coverage;
use crate::base::{interrupt, Outcome};
use crate::launch::LaunchOptions;
use crate::project::revision::Since;
use crate::project::{selection, Project, Target};
use crate::report::changes::Findings;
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
    review: Review,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Coverage {
    fn run(self, out: Output) -> Result<Outcome> {
        let (launch, since) = (&self.launch, self.review.begin(out, &self.launch.build.location)?);
        let since = since.as_ref();
        // A bare `--html` may have taken the target's name.
        let (html, words) =
            destination::apart_from_target(&self.html, &self.words, &launch.build.location);
        if self.all || since.is_some() && words.is_empty() {
            let projects = launch.build.location.in_scope()?;
            let html =
                self.prepare(self.html.clone(), projects[0].page("index.html"), &projects[0], &[])?;
            let targets = projects
                .iter()
                .flat_map(Project::targets)
                .map(|it| (it, it.input_folders()))
                .collect();
            return self.report(out, None, (targets, since), html);
        }
        let project = selection::project(&launch.build.location, &words)?;
        let (target, inputs) = selection::target_and_paths(&project, &words)?;
        let html = self.prepare(html, target.page("index.html"), &project, &inputs)?;
        let inputs = if inputs.is_empty() { target.input_folders() } else { inputs };
        self.report(out, Some(target), (vec![(target, inputs)], since), html)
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
        (mut inputs, since): (Vec<(Target<'a>, Vec<PathBuf>)>, Option<&Since>),
        html: Option<PathBuf>,
    ) -> Result<Outcome> {
        let projects = Vec::from_iter(inputs.iter().map(|it| it.0.project));
        for (target, inputs) in
            inputs.iter_mut().filter(|it| since.is_some() && it.1 == it.0.input_folders())
        {
            *inputs = coverage::with_failures(*target, std::mem::take(inputs));
        }
        let merged = coverage::of(inputs, &self.launch, out.for_target())?;
        let title = target.map_or("all targets".to_owned(), Target::label);
        report::coverage::warn_of_failures(&merged);
        report::coverage::print(out, &title, merged.inputs, &merged.files);
        for (target, census) in &merged.censuses {
            report::census::print(out, *target, census);
            report::census::warn_of_gaps(*target, census);
        }
        let blockers = match merged.blockers(&self.launch, out.for_target()) {
            Err(error) if !interrupt::has_happened() => {
                crate::analyses::blockers::warn_of(&error);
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
        let findings = since.map(|it| Findings {
            revision: &it.revision,
            is_broken: false,
            reach: Some(review::reach_of(it, &merged, &projects)),
        });
        self.review.conclude(out, ("coverage", Outcome::Done), None, findings.as_ref())?;
        report::coverage::conclude(out, target, &merged, &blockers);
        merged.missed.map_or(Ok(Outcome::Done), Err)
    }
}
