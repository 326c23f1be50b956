//! `coverage`: show which lines of the user's crates a corpus runs.

use crate::cli::Coverage;
use crate::coverage::{self, lcov, page, table};
use crate::events::{Event, Finding};
use crate::project::Project;
use crate::session::{flag, Session};
use crate::units::counted;
use crate::{destination, interrupt, json, report, selection, text, Outcome};
use anyhow::{bail, Context, Result};
use serde_json::{json, Value};
use std::path::PathBuf;

/// How many failing inputs are named.
const SHOWN_FAILURES: usize = 5;

pub fn coverage(arguments: &Coverage) -> Result<Outcome> {
    let mut launch = arguments.launch.clone();
    launch.build.counts_lines = true;
    let (mut words, mut html) = (arguments.words.clone(), arguments.html.clone());
    // In `--html parse`, the word after the option is the target.
    if let Some(Some(word)) = html.take_if(|word| names_target(arguments, word)) {
        words.insert(0, word);
        html = Some(None);
    }
    let project = selection::project(&launch.build.location, &words)?;
    let (target, mut inputs) = selection::target_and_paths(&project, &words)?;
    if inputs.is_empty() {
        inputs = vec![project.seeds(target), project.corpus(target)];
        inputs.retain(|folder| folder.is_dir());
    }
    let no_inputs = || {
        let run = text::command(["cargo", "fuzzpath", "run", &project.label(target)]);
        format!(
            "there are no inputs to run\nGrow a corpus with `{run}`, or name a folder of inputs."
        )
    };
    inputs.first().with_context(no_inputs)?;
    let usual_page = || project.folder.join("coverage").join(target).join("index.html");
    let html = html.map(|file| file.unwrap_or_else(usual_page));
    for (option, file) in [("--html", &html), ("--lcov", &arguments.lcov)] {
        file.as_ref().map_or(Ok(()), |file| destination::prepare(option, file, &inputs))?;
    }

    let mut session = Session::build(&project, target, &launch)?;
    let folder = tempfile::tempdir().context("cannot make a temporary folder\nCheck TMPDIR.")?;
    // With `%c` the counters live in the file, so a run that dies loses none of them.
    session.environment.push(("LLVM_PROFILE_FILE", folder.path().join("%ccounts").into()));
    let (count, failures) = replay(&session, &inputs)?;
    if interrupt::has_happened() {
        return Ok(Outcome::Interrupted);
    }
    if count == 0 {
        bail!(no_inputs());
    }
    warn_of(&session, &failures);

    let files = coverage::read(&session, &folder.path().join("counts"))?;
    text::result(format_args!("Coverage of {target}, from {}:\n", counted(count, "input")));
    table::print(&files);
    if let Some(file) = &html {
        destination::write(file, &page::page(target, count, &files))?;
        text::result(format_args!("\nPage: {}", text::path(file)));
    }
    if let Some(file) = &arguments.lcov {
        destination::write(file, &lcov::tracefile(&files))?;
    }
    let mut result = table::as_json(&files);
    let failing = failures.iter().filter_map(|finding| finding.file.as_deref().map(json::path));
    result["failing_inputs"] = failing.collect::<Value>();
    (result["target"], result["inputs"]) = (json!(target), json!(count));
    json::result("coverage", result);
    Ok(Outcome::Done)
}

fn names_target(arguments: &Coverage, word: &Option<PathBuf>) -> bool {
    let is_named =
        |project: &Project| word.as_ref().and_then(|w| project.target_named(w)).is_some();
    Project::all(&arguments.launch.build.location).is_ok_and(|all| all.iter().any(is_named))
}

/// Runs all the inputs, and gives their number and the failures among them.
fn replay(session: &Session, inputs: &[PathBuf]) -> Result<(u64, Vec<Finding>)> {
    let (mut count, mut failures) = (0, Vec::new());
    let outcome =
        session.run(&[flag("fuzzpath_replay", "together")], inputs, |event| match event {
            Event::Progress { status } => {
                session.display.show(format!("{} so far", counted(status.runs, "input")))
            }
            Event::Found { finding } => failures.push(finding),
            Event::Done { status } => count = status.runs,
            _ => {}
        })?;
    anyhow::ensure!(outcome != Outcome::Interrupted, "the target was told to stop");
    Ok((count, failures))
}

fn warn_of(session: &Session, failures: &[Finding]) {
    if failures.is_empty() {
        return;
    }
    let inputs = counted(failures.len() as u64, "input");
    text::warning(&format!("{inputs} failed; what ran before a failure is counted"));
    for finding in failures.iter().take(SHOWN_FAILURES) {
        let file = finding.file.as_deref().map(text::path).unwrap_or_default();
        text::note(format_args!("  {file}: {}", report::headline(session, finding)));
    }
    if failures.len() > SHOWN_FAILURES {
        text::note("  … `cargo fuzzpath test` reports them all");
    }
}
