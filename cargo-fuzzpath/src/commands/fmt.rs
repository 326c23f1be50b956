//! `fmt`: print the values that inputs decode to.

use super::shared::Command;
use crate::analyses::inputs::Inputs;
use crate::base::units::counted;
use crate::base::{interrupt, log, text, Outcome};
use crate::common::events::Event;
use crate::launch::{Job, LaunchOptions, Launcher};
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::{bail, ensure, Result};
use clap::Args;
use std::path::{Path, PathBuf};

/// Print the values that inputs decode to
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath fmt [OPTIONS] [TARGET] INPUT...")]
pub struct Fmt {
    /// The target, unless the inputs tell it; then files, folders, or the starts of artifacts' names
    #[arg(value_name = "INPUT", required = true)]
    words: Vec<PathBuf>,
    #[command(flatten)]
    launch: LaunchOptions,
}

impl Command for Fmt {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = selection::project(&self.launch.build.location, &self.words)?;
        let (target, paths) = selection::target_and_inputs(&project, &self.words)?;
        let launcher = Launcher::build_as_recorded(target, &self.launch, out.for_target(), &paths)?;
        match &paths[..] {
            [file] if !file.is_dir() => print(out, &launcher, file, false),
            _ => print_all(out, &launcher, &paths),
        }
    }
}

/// Prints each file under its name, and goes on past those that cannot be.
fn print_all(out: Output, launcher: &Launcher, paths: &[PathBuf]) -> Result<Outcome> {
    let Inputs { files, unreadable } = Inputs::at(paths);
    let (total, mut missed) = (files.len() + unreadable.len(), 0);
    if total == 0 {
        log::warning("there is no input to print");
    }
    // A pipe in a folder may never end.
    let (named, unreadable): (Vec<_>, Vec<_>) =
        unreadable.iter().partition(|it| paths.contains(it));
    for file in files.iter().chain(named) {
        match print(out, launcher, file, true) {
            _ if interrupt::has_happened() => return Ok(Outcome::Interrupted),
            Ok(_) => {}
            Err(error) => {
                out.error(&error);
                missed += 1;
            }
        }
    }
    for file in &unreadable {
        out.error(&anyhow::anyhow!(
            "cannot read {}: it is too large, unreadable or no file",
            text::path(file)
        ));
    }
    missed += unreadable.len();
    ensure!(
        missed == 0,
        "{missed} of {} could not be printed\nThe errors above name them.",
        counted(total as u64, "input")
    );
    Ok(Outcome::Done)
}

fn print(out: Output, launcher: &Launcher, file: &Path, is_named: bool) -> Result<Outcome> {
    let (mut is_undecodable, mut heading) = (false, is_named.then_some(file));
    let outcome = launcher.run(Job::Decode { input: file }, |event| match event {
        Event::Skipped { file, steps, problems } => {
            report::input::warn_of_skipped(&file, steps, &problems)
        }
        Event::Decoded { input } if input.is_undecodable() => is_undecodable = true,
        Event::Decoded { input } => {
            heading.take().inspect(|file| report::input::heading(out, file));
            report::input::decoded(out, launcher.target(), file, &input)
        }
        _ => {}
    })?;
    if is_undecodable {
        let name = if is_named { text::path(file) } else { "the input".to_owned() };
        bail!("{name} does not decode to the target's type\nIt may be too short, or belong to another target.");
    }
    Ok(outcome)
}
