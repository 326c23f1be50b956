//! `run`: fuzz a target, or run it on some files.

use crate::cli::Run;
use crate::events::{Confirmation, Event, Status};
use crate::session::{flag, Session};
use crate::units::{counted, show_duration};
use crate::{json, literals, minimize, report, scaffold, selection, status, text, Outcome};
use anyhow::Result;
use std::ffi::OsString;

pub fn run(arguments: &Run) -> Result<Outcome> {
    let project = selection::project(&arguments.launch.build.location, &arguments.words)?;
    let (target, mut paths) = selection::target_and_paths(&project, &arguments.words)?;
    let session = Session::build(&project, target, &arguments.launch)?;
    let mut flags = [session.search_flags(&arguments.dict), search_flags(arguments)].concat();
    let is_search = paths.iter().all(|path| path.is_dir());
    let own_words = is_search.then(|| literals::dictionary(&session.binary)).flatten();
    flags.extend(own_words.as_ref().map(|file| flag("dict", file.path())));
    if is_search {
        if paths.is_empty() {
            scaffold::create_folder(&project.corpus(target))?;
            paths.push(project.corpus(target));
        }
        paths.extend(Some(project.seeds(target)).filter(|seeds| seeds.is_dir()));
        flags.push(session.artifact_prefix()?);
    }

    let (mut last_status, mut found) = (None, None);
    let outcome = session.run(&flags, &paths, |event| match event {
        Event::Started { seed, files } => text::note(format_args!(
            "Fuzzing {target} with seed {seed}, from {}",
            counted(files, "stored input")
        )),
        Event::Progress { status } => session.display.show(status::line(&status)),
        Event::Done { status } => {
            session.display.clear();
            text::note(status::line(&status));
            last_status = Some(status);
        }
        Event::Passed { file, is_rejected } => {
            text::result(format_args!(
                "{}: {}",
                text::path(&file),
                if is_rejected { "rejected by the target" } else { "passed" }
            ));
        }
        Event::Found { finding } => found = Some(finding),
        _ => {}
    })?;
    let to_minimize = found.as_ref().filter(|_| is_search && !arguments.no_minimize);
    if let Some((minimized, original)) =
        to_minimize.and_then(|found| minimize::finding(&session, found))
    {
        json::result("failure", json::finding(&session, &minimized.finding));
        minimize::report(&session, &minimized, Some(&original));
        return Ok(outcome);
    }
    match (found, last_status) {
        (Some(finding), _) => {
            json::result("failure", json::finding(&session, &finding));
            report::describe(&session, &finding);
            let steps = [("Reproduce", "run"), ("Minimize", "tmin")];
            report::next_steps(
                &session,
                &finding,
                &steps[..if finding.confirmation == Confirmation::NotReproduced { 1 } else { 2 }],
            );
        }
        (None, Some(status)) => summarize(&status),
        (None, None) => {}
    }
    Ok(outcome)
}

fn search_flags(arguments: &Run) -> Vec<OsString> {
    let values = [
        ("max_total_time", arguments.time.map(|time| time.as_secs_f64().to_string())),
        ("until_plateau", arguments.until_plateau.map(|time| time.as_secs_f64().to_string())),
        ("runs", arguments.runs.map(|runs| runs.to_string())),
        ("seed", arguments.seed.map(|seed| seed.to_string())),
        ("max_len", arguments.max_len.map(|len| len.to_string())),
        ("strategy", arguments.strategy.clone()),
        ("t_norm", arguments.t_norm.clone()),
        ("confidence", arguments.confidence.map(|degree| degree.to_string())),
    ];
    values.into_iter().filter_map(|(name, value)| Some(flag(name, value?))).collect()
}

fn summarize(status: &Status) {
    if status.runs > 0 && status.rejected == status.runs {
        text::warning("the target rejected every input, so nothing was tested; add a seed that it accepts, or raise --max-len");
    }
    text::result(format_args!(
        "No failure in {} ({}).",
        counted(status.runs, "run"),
        show_duration(status.seconds)
    ));
}
