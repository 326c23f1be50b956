//! `tmin`: shrink a failing input.

use crate::analyses::minimize;
use crate::base::events::Minimized;
use crate::base::{disk, text, Outcome};
use crate::cli::Tmin;
use crate::launch::Launcher;
use crate::output::{json, stdout};
use crate::project::selection;
use crate::report;
use anyhow::{anyhow, bail, Result};
use serde_json::{json, Value};
use std::path::{Path, PathBuf};

pub fn tmin(arguments: &Tmin) -> Result<Outcome> {
    let launch = &arguments.input.launch;
    let project = selection::project(&launch.build.location, &arguments.input.words)?;
    let (target, input) = selection::target_and_input(&project, &arguments.input.words)?;
    let mut output =
        arguments.output.as_deref().map(|file| destination(file, &input)).transpose()?;
    let launcher = Launcher::build(target, launch, json::stdout())?;
    // A seed or a regression is never replaced, so the result is only compared with it.
    let stored = output.take_if(|output| project.is_curated(output));
    let (mut outcome, minimized) =
        minimize::file(&launcher, &input, arguments.time, output.as_deref());
    if let Some(mut minimized) = minimized {
        match stored {
            Some(file) if std::fs::read(&file)? != minimized.finding.input.bytes => {
                outcome = Err(anyhow!("{} holds another input, and is left as it is\nThe result is among the target's artifacts. Give --output a new name.", text::path(&file)));
            }
            Some(file) => minimized.finding.file = Some(file),
            None => {}
        }
        if minimized.is_finished
            && std::fs::read(&input).is_ok_and(|old| old == minimized.finding.input.bytes)
        {
            stdout::result("No simpler input gives the same failure.");
        }
        minimize::report(&launcher, &minimized, None);
        json::result("minimized", described(&launcher, &minimized));
    }
    outcome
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

fn described(launcher: &Launcher, minimized: &Minimized) -> Value {
    let mut result = json::finding(launcher, &minimized.finding);
    result["from_length"] = json!(minimized.from_len);
    result["runs"] = json!(minimized.runs);
    result["is_finished"] = json!(minimized.is_finished);
    result["flaky"] =
        json!(minimized.flaky.map(|[failures, runs]| json!({"failures": failures, "runs": runs})));
    result["others"] =
        minimized.others.iter().map(|other| json::finding(launcher, other)).collect();
    if let Some(shrinking) = &minimized.shrinking {
        result["from_steps"] = json!(shrinking.from_steps);
        result["methods"] = report::timeline::methods_as_json(shrinking);
    }
    result
}
