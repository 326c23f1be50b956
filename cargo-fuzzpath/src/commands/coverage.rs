//! `coverage`: show which lines of the user's crates a corpus runs.

use super::shared::{destination, Command};
use crate::analyses::coverage::Measurement;
use crate::base::{text, Outcome};
use crate::launch::{LaunchOptions, Launcher};
use crate::project::{selection, Target};
use crate::report::{self, Output};
use anyhow::{Context, Result};
use clap::Args;
use std::path::PathBuf;

/// Show which lines of your crates a corpus runs
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath coverage [OPTIONS] [TARGET] [CORPUS | FILE]...")]
#[command(alias = "cov")]
pub struct Coverage {
    /// The target, unless there is only one; then folders or files [default: its corpus and seeds]
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    words: Vec<PathBuf>,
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
        let (html, words) =
            destination::apart_from_target(&self.html, &self.words, &launch.build.location);
        let project = selection::project(&launch.build.location, &words)?;
        let (target, mut inputs) = selection::target_and_paths(&project, &words)?;
        if inputs.is_empty() {
            inputs = vec![target.seeds(), target.corpus()];
            inputs.retain(|folder| folder.is_dir());
        }
        inputs.first().with_context(|| no_inputs(target))?;
        let html = destination::page(html, target.page("index.html"), &project, &inputs)?;
        if let Some(file) = &self.lcov {
            destination::prepare("--lcov", file, &project, &inputs)?;
        }

        let launcher = Launcher::build_counting_lines(target, launch, out.for_target())?;
        let measurement =
            Measurement::take(&launcher, &inputs)?.with_context(|| no_inputs(target))?;
        report::coverage::warn_of_failures(target, &measurement);
        let files = measurement.files(launcher.invocation(), launcher.binary())?;
        report::coverage::print(out, target, measurement.inputs, &files);
        if let Some(file) = &html {
            let page = report::coverage::page(target.name, measurement.inputs, &files);
            destination::write(file, &page)?;
            report::coverage::page_written(out, file);
        }
        if let Some(file) = &self.lcov {
            destination::write(file, &report::coverage::tracefile(&files))?;
        }
        report::coverage::conclude(out, target, &measurement, &files);
        measurement.missed.map_or(Ok(Outcome::Done), Err)
    }
}

fn no_inputs(target: Target) -> String {
    let run = text::command(["cargo", "fuzzpath", "run", &target.label()]);
    format!("there are no inputs to run\nGrow a corpus with `{run}`, or name a folder of inputs.")
}
