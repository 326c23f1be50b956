//! `run`: fuzz a target or all of them, or run one on some files.

mod all;
mod search;
mod summary;
mod triage;

use crate::analyses::minimize;
use crate::base::events::{Confirmation, Event, Finding};
use crate::base::{interrupt, text, Outcome};
use crate::cli::Run;
use crate::launch::{Budget, Job, Launcher};
use crate::output::{json, stdout};
use crate::project::selection;
use crate::report;
use anyhow::Result;
use serde_json::json;
use std::path::PathBuf;

pub fn run(arguments: &Run) -> Result<Outcome> {
    if arguments.all {
        return all::run(arguments);
    }
    let project = selection::project(&arguments.launch.build.location, &arguments.words)?;
    let (target, paths) = selection::target_and_paths(&project, &arguments.words)?;
    let launcher = Launcher::build(target, &arguments.launch, json::stdout())?;
    if !paths.iter().all(|path| path.is_dir()) {
        return run_files(&launcher, arguments, &paths);
    }
    let budget = Budget { time: arguments.time, runs: arguments.runs };
    let summary = search::run(&launcher, arguments, paths, budget)?;
    summary.print(&launcher);
    json::result("summary", summary.json(&launcher));
    Ok(if summary.failures.is_empty() { Outcome::Done } else { Outcome::TargetFailed })
}

/// Runs the files up to the first that fails, or under `--keep-going` all of them.
fn run_files(launcher: &Launcher, arguments: &Run, files: &[PathBuf]) -> Result<Outcome> {
    let budget = Budget { time: None, runs: arguments.runs };
    let options = arguments.search(budget);
    // Folders among the files are the binary's to refuse.
    let is_one_by_one = arguments.keep_going && !files.iter().any(|path| path.is_dir());
    let mut outcome = Outcome::Done;
    for files in files.chunks(if is_one_by_one { 1 } else { files.len() }) {
        let ended = launcher.run(Job::Reproduce { files, options }, |event| match event {
            Event::Passed { file, is_rejected } => {
                let verdict = if is_rejected { "rejected by the target" } else { "passed" };
                stdout::result(format_args!("{}: {verdict}", text::path(&file)));
                let (target, file) = (launcher.target().name, json::path(&file));
                let fields = json!({"target": target, "file": file, "is_rejected": is_rejected});
                json::result("passed", fields);
            }
            Event::Skipped { file, steps } => report::timeline::warn_of_skipped(&file, steps),
            Event::Found { finding } => _ = present(launcher, finding, false, Others::Mention),
            _ => {}
        })?;
        if ended != Outcome::Done {
            outcome = ended;
        }
        if interrupt::has_happened() {
            break;
        }
    }
    Ok(outcome)
}

/// What becomes of the other failures that minimizing meets.
enum Others {
    /// The report names their files.
    Mention,
    /// The caller gets them, and may yet remove their files as duplicates.
    Return,
}

/// Reports a finding, minimized if that is wanted and can be done. Gives what it reported, and the
/// other failures that it left unmentioned.
fn present(
    launcher: &Launcher,
    finding: Finding,
    minimizes: bool,
    others: Others,
) -> (Finding, Vec<Finding>) {
    match minimizes.then(|| minimize::finding(launcher, &finding)).flatten() {
        Some((mut minimized, original)) => {
            let others = match others {
                Others::Mention => Vec::new(),
                Others::Return => std::mem::take(&mut minimized.others),
            };
            let mut fields = json::finding(launcher, &minimized.finding);
            fields["original"] = json::path(&original);
            json::result("failure", fields);
            minimize::report(launcher, &minimized, Some(&original));
            (minimized.finding, others)
        }
        None => {
            describe(launcher, &finding);
            (finding, Vec::new())
        }
    }
}

fn describe(launcher: &Launcher, finding: &Finding) {
    json::result("failure", json::finding(launcher, finding));
    report::describe(launcher, finding);
    let steps = [("Reproduce", "run"), ("Minimize", "tmin")];
    let is_flaky = finding.confirmation == Confirmation::NotReproduced;
    report::next_steps(launcher, finding, &steps[..if is_flaky { 1 } else { 2 }]);
}
