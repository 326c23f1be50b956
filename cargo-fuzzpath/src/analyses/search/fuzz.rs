//! One search on one target, from its folders to its summary.

use super::announcer::{Announcer, Others};
use super::news::News;
use super::summary::{Met, Summary};
use super::triage::Triage;
use crate::base::{disk, log, Outcome};
use crate::common::events::Event;
use crate::launch::pair::{self, Patience};
use crate::launch::twin::Workshop;
use crate::launch::{Job, Launcher, SearchOptions, Steering};
use crate::project::store::growers;
use anyhow::{bail, Result};
use std::path::{Path, PathBuf};

/// Fuzzes from these folders, or else from the target's own, and tells `listener` of each failure.
/// A hunted target passes over what its `ledger` has.
pub fn fuzz<'a>(
    (launcher, workshop): (&Launcher<'a>, &Workshop<'a>),
    mut folders: Vec<PathBuf>,
    options: SearchOptions,
    ledger: Option<&Path>,
    minimizes: bool,
    listener: &dyn Fn(News),
) -> Result<Summary> {
    let announcer = Announcer { launcher, minimizes, listener };
    let refusal = prepare_folders(launcher, &mut folders);
    let saves_finds = refusal.is_none();
    // A folder that refuses the note refuses the finds too, and the search says so.
    let (target, libraries) = (launcher.target(), launcher.binary().libraries_with_coverage());
    let _ = saves_finds
        .then(|| growers::note(&folders[0], target, launcher.invocation().build(), &libraries));
    let steering = Steering { ledger, ..Steering::default() };
    let job = Job::Search { folders: &folders, options, saves_finds, steering };

    let (mut triage, mut summary, mut fatal) = (Triage::new(&announcer), Summary::default(), None);
    let mut wants_twin = false;
    let ended = pair::search(launcher, job, (workshop, Patience::Always), |event| match event {
        Event::WantsTwin => {
            wants_twin = true;
            announcer.tell(News::WantsTwin)
        }
        Event::AwaitsTwin { .. } => announcer.tell(News::AwaitsTwin),
        Event::Started { seed, files, .. } => {
            (summary.has_started, summary.seed) = (true, seed);
            announcer.tell(News::Started { seed, jobs: options.jobs, files });
        }
        Event::Loaded { status } | Event::Progress { status } => {
            triage.count(&status.failures);
            announcer.tell(News::Progress {
                status: &status,
                lacks_twin: wants_twin && !launcher.is_twin_settled(),
            });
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
    let outcome;
    (outcome, summary.scrutiny) = ended?;
    summary.folders = folders.clone();
    summary.went_on = !summary.failures.is_empty();
    if let Some(failure) = fatal {
        let (failure, _) = announcer.present(failure, Others::Mention);
        summary.failures.push(Met::once(failure));
    }
    match refusal {
        Some(error) if summary.failures.is_empty() && outcome == Outcome::Done => {
            bail!("{error:#}\nThe search found no failure, but its finds are lost. Mend that, or name another corpus folder.")
        }
        _ => Ok(summary),
    }
}

/// Adds the target's own folders, and says why if finds cannot be saved in the first. A disk that
/// refuses is no reason not to search: a failure is then printed in full.
fn prepare_folders(launcher: &Launcher, folders: &mut Vec<PathBuf>) -> Option<anyhow::Error> {
    let target = launcher.target();
    let create = |folder: &PathBuf, consequence: &str| {
        let created = disk::create_folder(folder);
        created.inspect_err(|error| log::warning(&format!("{error:#}; {consequence}"))).err()
    };
    create(&launcher.artifacts(), "a failing input will only be printed");
    let mut refusal = None;
    if folders.first().is_none_or(|first| target.project.is_curated(first)) {
        refusal = create(&target.corpus(), "finds last only for this run");
        if refusal.is_none() {
            folders.insert(0, target.corpus());
        }
    }
    let is_named = |seeds: &PathBuf| folders.iter().any(|folder| disk::is_within(seeds, folder));
    let seeds = Some(target.seeds()).filter(|seeds| seeds.is_dir() && !is_named(seeds));
    folders.extend(seeds);
    refusal
}
