//! `run`: fuzz a target or all of them, or run one on some files.

mod all;
mod search;
mod summary;
mod triage;

use crate::base::events::{Confirmation, Event, Finding};
use crate::base::{interrupt, text, Outcome};
use crate::cli::Run;
use crate::output::{json, stdout};
use crate::project::selection;
use crate::report;
use crate::session::{minimize, Session};
use anyhow::Result;
use search::Budget;
use serde_json::json;
use std::path::PathBuf;

pub fn run(arguments: &Run) -> Result<Outcome> {
    if arguments.all {
        return all::run(arguments);
    }
    let project = selection::project(&arguments.launch.build.location, &arguments.words)?;
    let (target, paths) = selection::target_and_paths(&project, &arguments.words)?;
    let session = Session::build(target, &arguments.launch)?;
    if !paths.iter().all(|path| path.is_dir()) {
        return run_files(&session, arguments, &paths);
    }
    let budget = Budget { time: arguments.time, runs: arguments.runs };
    let summary = search::run(&session, arguments, paths, budget)?;
    summary.print(&session);
    json::result("summary", summary.json(&session));
    Ok(if summary.failures.is_empty() { Outcome::Done } else { Outcome::TargetFailed })
}

/// Runs the files up to the first that fails, or under `--keep-going` all of them.
fn run_files(session: &Session, arguments: &Run, files: &[PathBuf]) -> Result<Outcome> {
    let budget = Budget { time: None, runs: arguments.runs };
    let flags = search::flags(session, arguments, budget);
    // Folders among the files are the binary's to refuse.
    let is_one_by_one = arguments.keep_going && !files.iter().any(|path| path.is_dir());
    let mut outcome = Outcome::Done;
    for files in files.chunks(if is_one_by_one { 1 } else { files.len() }) {
        let ended = session.run(&flags, files, |event| match event {
            Event::Passed { file, is_rejected } => {
                let verdict = if is_rejected { "rejected by the target" } else { "passed" };
                stdout::result(format_args!("{}: {verdict}", text::path(&file)));
                let (target, file) = (session.target.name, json::path(&file));
                let fields = json!({"target": target, "file": file, "is_rejected": is_rejected});
                json::result("passed", fields);
            }
            Event::Skipped { file, steps } => report::timeline::warn_of_skipped(&file, steps),
            Event::Found { finding } => _ = present(session, finding, false, Others::Mention),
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
    session: &Session,
    finding: Finding,
    minimizes: bool,
    others: Others,
) -> (Finding, Vec<Finding>) {
    match minimizes.then(|| minimize::finding(session, &finding)).flatten() {
        Some((mut minimized, original)) => {
            let others = match others {
                Others::Mention => Vec::new(),
                Others::Return => std::mem::take(&mut minimized.others),
            };
            let mut fields = json::finding(session, &minimized.finding);
            fields["original"] = json::path(&original);
            json::result("failure", fields);
            minimize::report(session, &minimized, Some(&original));
            (minimized.finding, others)
        }
        None => {
            describe(session, &finding);
            (finding, Vec::new())
        }
    }
}

fn describe(session: &Session, finding: &Finding) {
    json::result("failure", json::finding(session, finding));
    report::describe(session, finding);
    let steps = [("Reproduce", "run"), ("Minimize", "tmin")];
    let is_flaky = finding.confirmation == Confirmation::NotReproduced;
    report::next_steps(session, finding, &steps[..if is_flaky { 1 } else { 2 }]);
}
