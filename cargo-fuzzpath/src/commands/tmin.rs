//! `tmin`: shrink a failing input.

use crate::cli::Tmin;
use crate::events::Minimized;
use crate::session::{flag, Session};
use crate::{json, minimize, report, selection, text, Outcome};
use anyhow::{bail, Result};
use serde_json::{json, Value};

pub fn tmin(arguments: &Tmin) -> Result<Outcome> {
    let launch = &arguments.input.launch;
    let project = selection::project(&launch.build.location, &arguments.input.words)?;
    let (target, input) = selection::target_and_input(&project, &arguments.input.words)?;
    if let Some(folder) = arguments.output.as_ref().filter(|output| output.is_dir()) {
        bail!("--output names the folder {}\nName a file.", folder.display());
    }
    if arguments
        .output
        .as_ref()
        .is_some_and(|output| output.canonicalize().ok() == input.canonicalize().ok())
    {
        bail!("--output names the input itself, which is never changed\nName another file.");
    }
    let session = Session::build(&project, target, launch)?;
    let time = arguments.time.map(|time| flag("max_total_time", time.as_secs_f64().to_string()));
    let output = arguments.output.as_ref().map(|output| flag("exact_artifact_path", output));
    let flags: Vec<_> = time.into_iter().chain(output).collect();
    let (outcome, minimized) = minimize::run(&session, &flags, &input);
    if let Some(minimized) = minimized {
        if minimized.is_finished
            && std::fs::read(&input).is_ok_and(|old| old == minimized.finding.input.bytes)
        {
            text::result("No simpler input gives the same failure.");
        }
        minimize::report(&session, &minimized, None);
        json::result("minimized", described(&session, &minimized));
    }
    outcome
}

fn described(session: &Session, minimized: &Minimized) -> Value {
    let mut result = json::finding(session, &minimized.finding);
    result["from_length"] = json!(minimized.from_len);
    result["runs"] = json!(minimized.runs);
    result["is_finished"] = json!(minimized.is_finished);
    result["flaky"] =
        json!(minimized.flaky.map(|[failures, runs]| json!({"failures": failures, "runs": runs})));
    result["others"] = minimized.others.iter().map(|other| json::finding(session, other)).collect();
    if let Some(shrinking) = &minimized.shrinking {
        result["from_steps"] = json!(shrinking.from_steps);
        result["methods"] = report::timeline::methods_as_json(shrinking);
    }
    result
}
