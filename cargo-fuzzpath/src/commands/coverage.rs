//! `coverage`: show which lines of the user's crates a corpus runs.

use super::destination;
use crate::base::events::{Event, Finding};
use crate::base::units::counted;
use crate::base::{log, sys, text, Outcome};
use crate::cli::Coverage;
use crate::coverage::{self, lcov, page, table};
use crate::launch::{Job, Launcher};
use crate::output::{json, stdout};
use crate::project::selection;
use crate::report;
use anyhow::{bail, ensure, Context, Result};
use serde_json::{json, Value};
use std::path::{Path, PathBuf};

/// How many failing inputs are named.
const SHOWN_FAILURES: usize = 5;

const NO_ROOM: &str = "cannot write temporary files\nCheck the free space in TMPDIR.";

pub fn coverage(arguments: &Coverage) -> Result<Outcome> {
    let launch = &arguments.launch;
    let (html, words) =
        destination::apart_from_target(&arguments.html, &arguments.words, &launch.build.location);
    let project = selection::project(&launch.build.location, &words)?;
    let (target, mut inputs) = selection::target_and_paths(&project, &words)?;
    if inputs.is_empty() {
        inputs = vec![target.seeds(), target.corpus()];
        inputs.retain(|folder| folder.is_dir());
    }
    let no_inputs = || {
        let run = text::command(["cargo", "fuzzpath", "run", &target.label()]);
        format!(
            "there are no inputs to run\nGrow a corpus with `{run}`, or name a folder of inputs."
        )
    };
    inputs.first().with_context(no_inputs)?;
    let html = destination::page(html, target.page("index.html"), &project, &inputs)?;
    if let Some(file) = &arguments.lcov {
        destination::prepare("--lcov", file, &project, &inputs)?;
    }

    let launcher = Launcher::build_counting_lines(target, launch, json::stdout())?;
    let folder = tempfile::tempdir().context(NO_ROOM)?;
    let mut profile = folder.path().join("all");
    let all = Replay::of(&launcher, &inputs, &profile)?;
    let count = match (all.passed.len(), all.failures.len()) {
        (0, 0) => bail!(no_inputs()),
        (0, count) | (count, 0) => count as u64,
        // The compiler derives most counts from others, so a run that dies spoils its neighbours'.
        _ => {
            let links = folder.path().join("inputs");
            link(&all.passed, &links).context(NO_ROOM)?;
            profile = folder.path().join("passed");
            Replay::of(&launcher, &[links], &profile)?.passed.len() as u64
        }
    };
    all.warn(&launcher);

    let files = coverage::read(&launcher, &profile)?;
    stdout::result(format_args!(
        "Coverage of {}, from {}:\n",
        target.label(),
        counted(count, "input")
    ));
    table::print(&files);
    if let Some(file) = &html {
        destination::write(file, &page::page(target.name, count, &files))?;
        stdout::result(format_args!("\nPage: {}", text::path(file)));
    }
    if let Some(file) = &arguments.lcov {
        destination::write(file, &lcov::tracefile(&files))?;
    }
    let mut result = table::as_json(&files);
    let failing = all.failures.iter().filter_map(|finding| finding.file.as_deref().map(json::path));
    result["failing_inputs"] = failing.collect::<Value>();
    (result["target"], result["inputs"]) = (json!(target.name), json!(count));
    json::result("coverage", result);
    Ok(Outcome::Done)
}

/// Makes a folder that stands for these files, which may be too many for a command line.
fn link(files: &[PathBuf], folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir(folder)?;
    let link = |(index, file): (usize, _)| sys::symlink(file, folder.join(index.to_string()));
    files.iter().enumerate().try_for_each(link)
}

/// What came of running some inputs.
#[derive(Default)]
struct Replay {
    passed: Vec<PathBuf>,
    failures: Vec<Finding>,
}

impl Replay {
    /// Runs files and folders, with the counts going to `profile`.
    fn of(launcher: &Launcher, inputs: &[PathBuf], profile: &Path) -> Result<Self> {
        let mut replay = Self::default();
        let outcome =
            launcher.run(Job::CountLines { paths: inputs, profile }, |event| match event {
                Event::Progress { status } => {
                    launcher.status_line().show(format!("{} so far", counted(status.runs, "input")))
                }
                Event::Passed { file, .. } => replay.passed.push(file),
                Event::Found { finding } => replay.failures.push(finding),
                _ => {}
            })?;
        ensure!(outcome != Outcome::Interrupted, "the target was told to stop");
        Ok(replay)
    }

    fn warn(&self, launcher: &Launcher) {
        let inputs = counted(self.failures.len() as u64, "input");
        match (self.passed.len(), self.failures.len()) {
            (_, 0) => return,
            (0, _) => log::warning("every input failed, so counts near a failure may be wrong"),
            _ => log::warning(&format!("left out {inputs} that failed")),
        }
        for finding in self.failures.iter().take(SHOWN_FAILURES) {
            let file = finding.file.as_deref().map(text::path).unwrap_or_default();
            log::note(format_args!("  {file}: {}", report::headline(launcher, finding)));
        }
        if self.failures.len() > SHOWN_FAILURES {
            log::note("  … `cargo fuzzpath test` reports them all");
        }
    }
}
