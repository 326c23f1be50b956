//! `cmin`: remove the files of a corpus that add no coverage.

use super::shared::Command;
use crate::analyses::cull;
use crate::base::{text, Outcome};
use crate::launch::{LaunchOptions, Launcher};
use crate::project::{selection, Target};
use crate::report::{self, Output};
use anyhow::{bail, Result};
use clap::Args;
use std::path::PathBuf;

/// Remove the files of a corpus that add no coverage
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath cmin [OPTIONS] [TARGET] [CORPUS]")]
pub struct Cmin {
    /// The target, unless there is only one; then the folder [default: the target's corpus]
    #[arg(value_name = "TARGET | CORPUS")]
    words: Vec<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Cmin {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = selection::project(&self.launch.build.location, &self.words)?;
        let (target, paths) = selection::target_and_paths(&project, &self.words)?;
        let folder = corpus(target, paths)?;
        let launcher = Launcher::build(target, &self.launch, out.for_target())?;
        let (outcome, thinned) = cull::corpus(&launcher, &folder)?;
        if let Some(thinned) = thinned {
            report::cull::print(out, launcher.invocation(), &folder, &thinned);
        }
        Ok(outcome)
    }
}

/// The folder that the words mean, if it may be thinned out.
fn corpus(target: Target, mut paths: Vec<PathBuf>) -> Result<PathBuf> {
    let folder = paths.pop().unwrap_or_else(|| target.corpus());
    if !paths.is_empty() {
        bail!("too many arguments\nName one corpus folder, after its target if need be.");
    }
    if folder.is_file() {
        bail!(
            "{} is a file\nName a corpus folder, or shrink one input with `cargo fuzzpath tmin`.",
            text::path(&folder)
        );
    }
    if !folder.exists() {
        bail!("there is no corpus at {}\nGrow one with `cargo fuzzpath run {}`, or name another folder.", text::path(&folder), target.label());
    }
    if target.project.is_curated(&folder) {
        bail!(
            "{} holds seeds or regressions, which are never changed\nName a corpus folder.",
            text::path(&folder)
        );
    }
    Ok(folder)
}
