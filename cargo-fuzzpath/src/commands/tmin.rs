//! `tmin`: shrink a failing input.

use super::shared::{Command, OneInput};
use crate::analyses::{minimize, second_opinion};
use crate::base::steps::{self, format::TEXT_EXTENSION};
use crate::base::{atomic, disk, text, units, Outcome};
use crate::common::escape::harmless;
use crate::common::texts::has_extension;
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::{anyhow, bail, Result};
use clap::Args;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Shrink a failing input, keeping its failure the same
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath tmin [OPTIONS] [TARGET] INPUT")]
pub struct Tmin {
    /// Where to write the result, as text if that ends in .steps [default: among the target's artifacts]
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h, and keep the best so far
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    time: Option<Duration>,
    #[command(flatten)]
    input: OneInput,
}

impl Command for Tmin {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = self.input.project()?;
        let (target, input) = selection::target_and_input(&project, &self.input.words)?;
        let mut output =
            self.output.as_deref().map(|file| destination(file, &input)).transpose()?;
        // Among the artifacts, a precondition would pass for a bug.
        if output.is_none() && disk::is_within(&input, &target.preconditions()) {
            output = Some(target.preconditions().join("minimized"));
        }
        let launcher =
            second_opinion::launcher_for(target, &self.input.launch, out.for_target(), &input)?;
        let as_text =
            output.as_deref().map(|it| launcher.takes_as_text(it)).transpose()? == Some(true);
        let text_file = output.take_if(|it| as_text && has_extension(it, TEXT_EXTENSION));
        if let Some(file) = output.as_ref().filter(|_| as_text) {
            bail!("--output names {}, which would be read as a value, and the result is bytes\nName another file. `cargo fuzzpath fmt` prints that as text.", text::path(file));
        }
        if let Some(file) = text_file.as_ref().filter(|it| project.is_curated(it) && it.exists()) {
            bail!(
                "{} is a seed or a regression, and is left as it is\nGive --output a new name.",
                text::path(file)
            );
        }
        // A seed or a regression is never replaced, so the result is only compared with it.
        let stored = output.take_if(|output| project.is_curated(output));
        let (mut outcome, minimized) =
            minimize::file(&launcher, &input, self.time, output.as_deref());
        if let Some(mut minimized) = minimized {
            match stored {
                Some(file) if fs::read(&file)? != minimized.failure.input.bytes => {
                    outcome = Err(anyhow!("{} holds another input, and is left as it is\nThe result is among the target's artifacts. Give --output a new name.", text::path(&file)));
                }
                Some(file) => minimized.failure.file = Some(file),
                None => {}
            }
            if let Some((file, timeline)) = text_file.zip(minimized.failure.input.timeline()) {
                atomic::replace(
                    &file,
                    harmless(&steps::text(timeline.spelt.as_ref().unwrap_or(&timeline.steps))),
                )?;
                minimized.failure.file = Some(file);
            }
            let is_unchanged =
                launcher.read(&input).is_ok_and(|old| old == minimized.failure.input.bytes);
            report::minimized::file(out, launcher.invocation(), &minimized, is_unchanged);
        }
        outcome
    }
}

/// The file that `--output` means. The binary would replace a link, a pipe or a device.
fn destination(output: &Path, input: &Path) -> Result<PathBuf> {
    if output.exists() && !output.is_file() {
        bail!("--output names {}, which is not a plain file\nName a file.", text::path(output));
    }
    if disk::is_within(output, input) {
        bail!("--output names the input itself, which is never changed\nName another file.");
    }
    Ok(output.canonicalize().unwrap_or_else(|_| output.to_owned()))
}
