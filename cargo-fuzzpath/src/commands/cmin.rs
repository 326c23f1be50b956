//! `cmin`: remove the files of a corpus that add no coverage.
//!
//! The folder is never replaced or rewritten. Files are only unlinked, once all have been judged,
//! and any part of those can go without the rest, so no moment is a bad one to be killed at.

use crate::base::events::{Culled, Event, Finding};
use crate::base::units::counted;
use crate::base::{disk, interrupt, log, sys, text, Outcome, StatusLine};
use crate::cli::Cmin;
use crate::launch::{Job, Launcher};
use crate::output::{json, stdout};
use crate::project::{selection, Target};
use crate::report;
use anyhow::{bail, Context, Result};
use serde_json::json;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How many failing inputs are named in the text.
const FAILURES_SHOWN: usize = 10;
/// How long removing may go on after Ctrl-C.
const GRACE: Duration = Duration::from_millis(400);

pub fn cmin(arguments: &Cmin) -> Result<Outcome> {
    let project = selection::project(&arguments.launch.build.location, &arguments.words)?;
    let (target, paths) = selection::target_and_paths(&project, &arguments.words)?;
    let folder = corpus(target, paths)?;
    let launcher = Launcher::build(target, &arguments.launch, json::stdout())?;
    let _lock = lock(&folder)?;

    let (mut culled, mut failing) = (None, Vec::new());
    disk::create_folder(&target.artifacts())?;
    let outcome = launcher.run(Job::Cull { folder: &folder }, |event| match event {
        Event::Surveying { done, files } => {
            launcher.status_line().show(format!("ran {done} of {}", counted(files, "file")))
        }
        Event::SetAside { file, finding } => failing.push((file, finding)),
        Event::Culled(result) => culled = Some(result),
        _ => {}
    })?;
    let Some(culled) = culled else { return Ok(outcome) };
    let removed = remove(launcher.status_line(), &folder, &culled)?;
    report_failures(&launcher, &failing);
    summarize(&folder, &culled, removed, failing.len(), outcome == Outcome::Done);
    Ok(outcome)
}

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

/// Two at once could each remove what the other keeps. A search only adds files, and needs no lock.
fn lock(folder: &Path) -> Result<File> {
    let file = File::open(folder)
        .with_context(|| format!("cannot open {}\nCheck its permissions.", text::path(folder)))?;
    // Some network file systems cannot lock a folder. `remove` checks the files as well.
    if sys::try_lock(&file).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
        log::note(format_args!("Waiting for another `cmin` on {}", text::path(folder)));
        sys::lock(&file)?;
    }
    Ok(file)
}

/// Removes the needless files, and returns how many are gone.
fn remove(display: &StatusLine, folder: &Path, culled: &Culled) -> Result<u64> {
    if let Some(gone) = culled.needed.iter().find(|name| !folder.join(name).exists()) {
        bail!(
            "something else removed {}, which was to stay\nNothing was removed. Run this command again.",
            text::path(&folder.join(gone))
        );
    }
    let (started, mut removed, mut refused) = (Instant::now(), 0, Vec::new());
    for name in &culled.needless {
        if interrupt::has_happened() && started.elapsed() > GRACE {
            break;
        }
        if removed % 1000 == 999 {
            display.show(format!("removed {} of {} files", removed + 1, culled.needless.len()));
        }
        match fs::remove_file(folder.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => refused.push(error),
            _ => removed += 1,
        }
    }
    display.clear();
    if let Some(error) = refused.first() {
        let files = counted(refused.len() as u64, "file");
        let cause = format!("cannot remove {files} from {}: {error}", text::path(folder));
        if removed == 0 {
            bail!("{cause}\nNothing was removed. Check the folder's permissions.");
        }
        log::warning(&cause);
    }
    Ok(removed)
}

fn report_failures(launcher: &Launcher, failing: &[(PathBuf, Finding)]) {
    for (index, (file, finding)) in failing.iter().enumerate() {
        let mut fields = json::finding(launcher, finding);
        fields["source"] = json::path(file);
        json::result("failure", fields);
        if index < FAILURES_SHOWN {
            let fate = match finding.file.as_ref().filter(|artifact| *artifact != file) {
                Some(artifact) if file.exists() => format!("copied to {}", text::path(artifact)),
                Some(artifact) => format!("moved to {}", text::path(artifact)),
                None => "left where it is".to_owned(),
            };
            let headline = report::headline(launcher, finding);
            stdout::result(format_args!("{} fails: {headline}\n    {fate}", text::path(file)));
        }
    }
    if failing.len() > FAILURES_SHOWN {
        stdout::result(format_args!("and {} more fail.", failing.len() - FAILURES_SHOWN));
    }
    if let Some((_, first)) = failing.first() {
        report::next_steps(launcher, first, &[("Reproduce", "run")]);
    }
}

fn summarize(folder: &Path, culled: &Culled, removed: u64, failing: usize, is_finished: bool) {
    let Culled { files, hand_named, edges, .. } = *culled;
    let (kept, of) = (files - removed, counted(files, "file"));
    let caveat = match is_finished {
        true => format!(", with all {}.", counted(edges, "edge")),
        false => ". Stopped early: no edge is lost, and more files may be needless.".to_owned(),
    };
    stdout::result(format_args!("Kept {kept} of {of} in {}{caveat}", text::path(folder)));
    if hand_named > 0 {
        stdout::result(format_args!(
            "That includes {hand_named} with other names or in subfolders. Only files named by a bare SHA-1 are ever removed."
        ));
    }
    json::result(
        "cmin",
        json!({
            "corpus": json::path(folder),
            "files": files,
            "kept": kept,
            "removed": removed,
            "hand_named": hand_named,
            "failed": failing,
            "edges": is_finished.then_some(edges),
            "is_finished": is_finished,
        }),
    );
}
