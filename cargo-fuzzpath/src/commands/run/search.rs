//! One search on one target, from its flags to its summary.

use super::summary::{Met, Summary};
use super::triage::Triage;
use super::Others;
use crate::base::events::{Event, Status};
use crate::base::units::counted;
use crate::base::{disk, log, text};
use crate::cli::Run;
use crate::launch::{Budget, Job, Launcher};
use crate::output::status;
use crate::project::sources::unsafe_code;
use crate::project::Target;
use anyhow::Result;
use std::path::PathBuf;

/// Fuzzes from these folders, or else from the target's own, and reports each failure.
pub fn run(
    launcher: &Launcher,
    arguments: &Run,
    mut folders: Vec<PathBuf>,
    budget: Budget,
) -> Result<Summary> {
    suggest_sanitizer(launcher);
    let saves_finds = prepare_folders(launcher.target(), &mut folders);
    let job = Job::Search { folders: &folders, options: arguments.search(budget), saves_finds };
    let mut triage = Triage::new(launcher, !arguments.no_minimize);
    let (mut used_seed, mut last_status, mut fatal) = (0, Status::default(), None);
    let mut has_started = false;
    let outcome = launcher.run(job, |event| match event {
        Event::Started { seed, files } => {
            has_started = true;
            used_seed = seed;
            let jobs = arguments.jobs;
            log::note(format_args!(
                "Fuzzing {} with seed {seed}{}, from {}",
                launcher.target().label(),
                if jobs > 1 { format!(" and {jobs} jobs") } else { String::new() },
                counted(files, "stored input")
            ));
        }
        Event::Progress { status } => {
            triage.count(&status.failures);
            launcher.status_line().show(status::line(&status));
        }
        Event::Done { status } => {
            triage.count(&status.failures);
            launcher.status_line().clear();
            log::note(status::line(&status));
            last_status = status;
        }
        Event::Note { message } => launcher.status_line().note(&message),
        Event::Survived { finding } => triage.meet(finding),
        Event::Found { finding } => fatal = Some(finding),
        _ => {}
    });
    let mut failures = triage.finish();
    outcome?;
    let went_on = !failures.is_empty();
    if let Some(finding) = fatal {
        let (finding, _) =
            super::present(launcher, finding, !arguments.no_minimize, Others::Mention);
        failures.push(Met { finding, count: 1, total: 1 });
    }
    Ok(Summary { seed: used_seed, status: last_status, failures, went_on, has_started })
}

/// Adds the target's own folders, and says whether finds can be saved in the first. A disk that
/// refuses is no reason not to search: a finding is then printed in full.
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

/// Says how to add a sanitizer, if the user's own sources have `unsafe` code and no setting speaks
/// of one. It does so once for each project, until its build folder is cleaned.
fn suggest_sanitizer(launcher: &Launcher) {
    let said = launcher.binary().path().with_file_name(format!(
        ".unsafe-{}",
        disk::fingerprint(&launcher.target().project.folder)
    ));
    if launcher.invocation().settings.sanitizer.is_some() || said.exists() {
        return;
    }
    let Some((file, _)) = launcher.binary().sources().find(|(_, text)| unsafe_code::is_in(text))
    else {
        return;
    };
    log::note(format_args!(
        "{}: {} has `unsafe` code, and without a sanitizer most memory errors go unseen.\n  \
         Add `-s address`, or `sanitizer = \"address\"` under [package.metadata.fuzzpath].",
        console::style("note").cyan().bold().for_stderr(),
        text::path(&file.canonicalize().unwrap_or(file))
    ));
    let _ = std::fs::write(said, "");
}
