//! One search on one target, from its folders to its summary.

use super::announcer::{Announcer, Others};
use super::news::News;
use super::summary::{Met, Summary};
use super::triage::Triage;
use crate::base::{disk, log};
use crate::common::events::Event;
use crate::launch::{Invocation, Job, Launcher, SearchOptions};
use crate::project::sources::unsafe_code;
use crate::project::store::{build::Build, growers};
use crate::project::Target;
use anyhow::Result;
use std::fs;
use std::path::PathBuf;

/// Fuzzes from these folders, or else from the target's own, and tells `listener` of each failure.
pub fn fuzz(
    launcher: &Launcher,
    build: Build,
    mut folders: Vec<PathBuf>,
    options: SearchOptions,
    minimizes: bool,
    listener: &dyn Fn(News),
) -> Result<Summary> {
    let announcer = Announcer { launcher, minimizes, listener };
    if let Some(file) = unsanitized_source(launcher) {
        announcer.tell(News::Unsanitized(&file));
    }
    let saves_finds = prepare_folders(launcher.target(), &mut folders);
    // A folder that refuses the note refuses the finds too, and the search says so.
    let _ = saves_finds.then(|| growers::note(&folders[0], launcher.target(), build));
    let job = Job::Search { folders: &folders, options, saves_finds };

    let (mut triage, mut summary, mut fatal) = (Triage::new(&announcer), Summary::default(), None);
    let outcome = launcher.run(job, |event| match event {
        Event::Started { seed, files, .. } => {
            (summary.has_started, summary.seed) = (true, seed);
            announcer.tell(News::Started { seed, jobs: options.jobs, files });
        }
        Event::Loaded { status } | Event::Progress { status } => {
            triage.count(&status.failures);
            announcer.tell(News::Progress(&status));
        }
        Event::Done { status, .. } => {
            triage.count(&status.failures);
            announcer.tell(News::Ended(&status));
            summary.status = status;
        }
        Event::Note { message } => launcher.status_line().note(&message),
        // The user's own flags may ask for a merge.
        Event::Merged { files, edges, .. } => {
            launcher.status_line().note(&format!("Merged {files} files, with {edges} new edges."))
        }
        Event::Survived { failure } => triage.meet(failure),
        Event::Found { failure } => fatal = Some(failure),
        _ => {}
    });
    summary.failures = triage.finish();
    outcome?;
    summary.went_on = !summary.failures.is_empty();
    if let Some(failure) = fatal {
        let (failure, _) = announcer.present(failure, Others::Mention);
        summary.failures.push(Met::once(failure));
    }
    Ok(summary)
}

/// Adds the target's own folders, and says whether finds can be saved in the first. A disk that
/// refuses is no reason not to search: a failure is then printed in full.
fn prepare_folders(target: Target, folders: &mut Vec<PathBuf>) -> bool {
    let create = |folder: &PathBuf, consequence: &str| {
        let created = disk::create_folder(folder);
        created.inspect_err(|error| log::warning(&format!("{error:#}; {consequence}"))).is_ok()
    };
    create(&target.artifacts(), "a failing input will only be printed");
    let mut saves_finds = true;
    if folders.first().is_none_or(|first| target.project.is_curated(first)) {
        match create(&target.corpus(), "finds last only for this run") {
            true => folders.insert(0, target.corpus()),
            // Or they would go among the seeds.
            false => saves_finds = false,
        }
    }
    let is_named = |seeds: &PathBuf| folders.iter().any(|folder| disk::is_within(seeds, folder));
    let seeds = Some(target.seeds()).filter(|seeds| seeds.is_dir() && !is_named(seeds));
    folders.extend(seeds);
    saves_finds
}

/// One of the user's own sources that has `unsafe` code, if no setting speaks of a sanitizer. It
/// gives one only once for each project, until its build folder is cleaned.
fn unsanitized_source(launcher: &Launcher) -> Option<PathBuf> {
    let (Invocation { target, settings, .. }, binary) = (launcher.invocation(), launcher.binary());
    let mark = format!(".unsafe-{}", disk::fingerprint(&target.project.folder));
    let mark = binary.path().with_file_name(mark);
    if settings.sanitizer.is_some() || mark.exists() {
        return None;
    }
    let (file, _) = binary.sources().find(|(_, text)| unsafe_code::is_in(text))?;
    let _ = fs::write(mark, "");
    Some(file.canonicalize().unwrap_or(file))
}
