//! One search on one target, from its folders to its summary.

use super::announcer::Announcer;
use super::news::News;
use super::samples::Samples;
use super::summary::Summary;
use super::triage::Triage;
use crate::analyses::standing::Standings;
use crate::base::{disk, interrupt, log, Errand, Outcome};
use crate::common::events::Event;
use crate::compile::Aim;
use crate::launch::pair::{self, Patience, Scrutiny};
use crate::launch::twin::Workshop;
use crate::launch::{Job, Launcher, SearchOptions, Steering};
use crate::project::store::growers;
use anyhow::{bail, ensure, Result};
use std::path::{Path, PathBuf};

/// Fewer runs that all fail say little.
const ENOUGH_RUNS: u64 = 100;

/// What a search is given besides its options.
#[derive(Clone, Copy)]
pub struct Manner<'a> {
    /// What a hunted target is to pass over.
    pub ledger: Option<&'a Path>,
    pub minimizes: bool,
    pub standings: &'a Standings<'a>,
    pub aim: Option<&'a Aim>,
    /// What this command's searches of the target have come to so far.
    pub earlier: Option<&'a Summary>,
}

/// Fuzzes from these folders, or else from the target's own, and tells `listener` of each failure that is not known.
pub fn fuzz<'a>(
    (launcher, workshop): (&Launcher<'a>, &Workshop<'a>),
    mut folders: Vec<PathBuf>,
    asked: SearchOptions,
    Manner { ledger, minimizes, standings, aim, earlier }: Manner,
    listener: &dyn Fn(News),
) -> Result<Summary> {
    let announcer = Announcer { launcher, standings, minimizes, listener };
    let refusal = prepare_folders(launcher, &mut folders);
    let saves_finds = refusal.is_none();
    // A folder that refuses the note refuses the finds too, and the search says so.
    let (target, libraries) = (launcher.target(), launcher.binary().libraries_with_coverage());
    let _ = saves_finds
        .then(|| growers::note(&folders[0], target, launcher.invocation().build(), &libraries));
    // Only here can a known failure be told from another, so the binary goes on after all until it is dismissed.
    let (options, errand) = (
        SearchOptions { keeps_going: asked.keeps_going || standings.may_be_known(target), ..asked },
        Errand::default(),
    );
    let ends_at_first = options.keeps_going && !asked.keeps_going;
    let steering = Steering {
        ledger,
        aim,
        may_hang: standings.may_hang(target),
        errand: Some(&errand),
        ..Steering::default()
    };
    let job = Job::Search { folders: &folders, options, saves_finds, steering };

    let was_unsteady = earlier.is_some_and(|it| it.unsteadiness.is_some());
    let earlier = earlier.into_iter().flat_map(|it| it.failures.iter().chain(&it.known)).cloned();
    let (mut triage, mut summary, mut fatal) =
        (Triage::new(&announcer, earlier), Summary::default(), None);
    summary.samples = Samples::new(options.samples);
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
                lacks_twin: wants_twin && !launcher.twin.is_settled(),
            });
        }
        Event::Done { status, .. } => {
            triage.count(&status.failures);
            announcer.tell(News::Ended(&status));
            summary.status = status;
        }
        Event::Counted { census } => summary.census.add(census),
        Event::Unsteady { message } if !was_unsteady && summary.unsteadiness.is_none() => {
            launcher.status_line().interject(|| log::warning_once(&message));
            summary.unsteadiness = Some(message);
        }
        Event::Sampled { sample } => summary.samples.offer(sample),
        Event::Note { message } => launcher.status_line().note(&message),
        // The user's own flags may ask for a merge.
        Event::Merged { files, edges, .. } => {
            launcher.status_line().note(&format!("Merged {files} files, with {edges} new edges."))
        }
        Event::Survived { failure } | Event::Found { failure } if fatal.is_some() => {
            fatal.iter().for_each(|fatal| triage.pass_over(&failure, fatal))
        }
        Event::Survived { failure } if ends_at_first && !triage.is_known(&failure) => {
            errand.dismiss();
            fatal = Some(failure);
        }
        Event::Survived { failure } => triage.meet(failure),
        Event::Found { failure } => fatal = Some(failure),
        _ => {}
    });
    let fatal = fatal.map(|failure| triage.end_with(failure));
    (summary.known, summary.failures) =
        triage.finish().into_iter().partition(|it| it.standing.known.is_some());
    summary.went_on = !summary.failures.is_empty();
    summary.folders = folders.clone();
    if let Some(met) = fatal {
        // The binary cannot go on after a failure that comes before its first run.
        ensure!(met.standing.counts(), "the search cannot get past the failure above, so nothing was tested\nFix that one first.");
        summary.failures.push(met);
    }
    let outcome;
    (outcome, summary.scrutiny) = match ended {
        // A failure matters more.
        Err(error) if summary.has_failed() && !interrupt::has_happened() => {
            log::warning(&format!("{error:#}"));
            (Outcome::TargetFailed, Scrutiny::Unfinished)
        }
        Ok((outcome, Scrutiny::Twin)) if errand.is_dismissed() => (outcome, Scrutiny::Unfinished),
        ended => ended?,
    };
    let excused: u64 = summary.known.iter().chain(&summary.failures).map(|it| it.count).sum();
    let is_untested = !summary.has_failed()
        && summary.status.runs >= ENOUGH_RUNS
        && excused + summary.status.rejected >= summary.status.runs;
    ensure!(!is_untested, "every input ended in a failure that is known or not new, so nothing else was tested\nFix that one first.");
    match refusal {
        Some(error) if !summary.has_failed() && outcome == Outcome::Done => {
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
