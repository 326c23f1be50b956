//! One search on one target, from its flags to its summary.

use super::summary::{Met, Summary};
use super::triage::Triage;
use super::Others;
use crate::base::events::{Event, Status};
use crate::base::units::{counted, seconds};
use crate::base::{disk, log, sys, text};
use crate::cli::Run;
use crate::output::status;
use crate::project::sources::{literals, unsafe_code};
use crate::session::{flag, Session};
use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// When a search ends. `None` is no limit.
#[derive(Clone, Copy)]
pub struct Budget {
    pub time: Option<Duration>,
    pub runs: Option<u64>,
}

/// Fuzzes from these folders, or else from the target's own, and reports each failure.
pub fn run(
    session: &Session,
    arguments: &Run,
    mut folders: Vec<PathBuf>,
    budget: Budget,
) -> Result<Summary> {
    suggest_sanitizer(session);
    let mut flags = flags(session, arguments, budget);
    let own_words = literals::dictionary(session.binary.sources().map(|(_, text)| text))
        .and_then(|words| sys::MemoryFile::new(words.as_bytes()).ok());
    flags.extend(own_words.as_ref().map(|file| flag("dict", file.path())));
    flags.extend(prepare_folders(session, &mut folders));

    let mut triage = Triage::new(session, !arguments.no_minimize);
    let (mut used_seed, mut last_status, mut fatal) = (0, Status::default(), None);
    let mut has_started = false;
    let outcome = session.run(&flags, &folders, |event| match event {
        Event::Started { seed, files } => {
            has_started = true;
            used_seed = seed;
            let jobs = arguments.jobs;
            log::note(format_args!(
                "Fuzzing {} with seed {seed}{}, from {}",
                session.target.label(),
                if jobs > 1 { format!(" and {jobs} jobs") } else { String::new() },
                counted(files, "stored input")
            ));
        }
        Event::Progress { status } => {
            triage.count(&status.failures);
            session.display.show(status::line(&status));
        }
        Event::Done { status } => {
            triage.count(&status.failures);
            session.display.clear();
            log::note(status::line(&status));
            last_status = status;
        }
        Event::Note { message } => session.display.interject(|| log::note(message)),
        Event::Survived { finding } => triage.meet(finding),
        Event::Found { finding } => fatal = Some(finding),
        _ => {}
    });
    let mut failures = triage.finish();
    outcome?;
    let went_on = !failures.is_empty();
    if let Some(finding) = fatal {
        let (finding, _) =
            super::present(session, finding, !arguments.no_minimize, Others::Mention);
        failures.push(Met { finding, count: 1, total: 1 });
    }
    Ok(Summary { seed: used_seed, status: last_status, failures, went_on, has_started })
}

/// The binary's flags for the settings and the options.
pub fn flags(session: &Session, arguments: &Run, budget: Budget) -> Vec<OsString> {
    let values = [
        ("max_total_time", budget.time.map(seconds)),
        ("until_plateau", arguments.until_plateau.map(seconds)),
        ("runs", budget.runs.map(|runs| runs.to_string())),
        ("seed", arguments.seed.map(|seed| seed.to_string())),
        ("max_len", arguments.max_len.map(|len| len.to_string())),
        ("strategy", arguments.strategy.clone()),
        ("t_norm", arguments.t_norm.clone()),
        ("confidence", arguments.confidence.map(|degree| degree.to_string())),
    ];
    let mut flags = session.search_flags(&arguments.dict);
    flags.extend(values.into_iter().filter_map(|(name, value)| Some(flag(name, value?))));
    if arguments.jobs > 1 || arguments.keep_going {
        let goes_on = if arguments.keep_going { "1" } else { "0" };
        flags.push(flag("fork", arguments.jobs.to_string()));
        flags.extend(
            ["ignore_crashes", "ignore_timeouts", "ignore_ooms"].map(|it| flag(it, goes_on)),
        );
    }
    flags
}

/// Adds the target's own folders, and gives the flags that say where to save. A disk that refuses
/// is no reason not to search: a finding is then printed in full.
fn prepare_folders(session: &Session, folders: &mut Vec<PathBuf>) -> Vec<OsString> {
    let (project, target) = (session.target.project, session.target);
    let create = |folder: &PathBuf, consequence: &str| {
        let created = disk::create_folder(folder);
        created.inspect_err(|error| log::warning(&format!("{error:#}; {consequence}"))).is_ok()
    };
    let artifacts = target.artifacts();
    create(&artifacts, "a failing input will only be printed");
    let mut flags = vec![flag("artifact_prefix", artifacts.join(""))];
    if folders.first().is_none_or(|first| project.is_curated(first)) {
        match create(&target.corpus(), "finds last only for this run") {
            true => folders.insert(0, target.corpus()),
            // Or they would go among the seeds.
            false => flags.push(flag("fuzzpath_saves_finds", "0")),
        }
    }
    let is_named = |seeds: &PathBuf| folders.iter().any(|folder| disk::is_within(seeds, folder));
    let seeds = Some(target.seeds()).filter(|seeds| seeds.is_dir() && !is_named(seeds));
    folders.extend(seeds);
    flags
}

/// Says how to add a sanitizer, if the user's own sources have `unsafe` code and no setting speaks
/// of one. It does so once for each project, until its build folder is cleaned.
fn suggest_sanitizer(session: &Session) {
    let said = session
        .binary
        .path()
        .with_file_name(format!(".unsafe-{}", disk::fingerprint(&session.target.project.folder)));
    if session.settings.sanitizer.is_some() || said.exists() {
        return;
    }
    let Some((file, _)) = session.binary.sources().find(|(_, text)| unsafe_code::is_in(text))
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
