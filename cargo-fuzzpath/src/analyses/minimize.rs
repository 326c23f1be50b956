//! Has a target minimize a file, or what a search has just found.

use crate::base::units::{counted, show_duration};
use crate::base::{atomic, disk, interrupt, log, Outcome};
use crate::common::events::{Event, Minimized};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::launch::{Job, Launcher};
use crate::project::store::originals;
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How long a search spends on each failure.
const TIME_FOR_A_FAILURE: Duration = Duration::from_secs(3);

/// Minimizes a file into `output`, or else into the target's artifacts. There can be a result even
/// after an error.
pub fn file(
    launcher: &Launcher,
    input: &Path,
    time: Option<Duration>,
    output: Option<&Path>,
) -> (Result<Outcome>, Option<Minimized>) {
    run(launcher, Job::Minimize { input, time, output })
}

/// Puts a smaller input in a new failure's place, and says where the original went.
///
/// Gives nothing, and leaves the failure as it is, if that cannot be done.
pub fn found(launcher: &Launcher, found: &Failure) -> Option<(Minimized, PathBuf)> {
    let file = found.file.as_ref()?;
    if found.confirmation != Confirmation::Reproduced
        && found.confirmation != Confirmation::NotReproduced
        // Its piece is small already, and its length is what the limit takes.
        || found.kind() == Kind::Timeout && found.scaling.is_some()
        || interrupt::has_happened()
    {
        return None;
    }
    let original = originals::keep(&launcher.artifacts(), file, &found.input.bytes)
        .inspect_err(|error| log::warning(&format!("{error:#}")))
        .ok()?;
    let is_hang = found.kind() == Kind::Timeout;
    let job = Job::MinimizeFound { input: &original, time: TIME_FOR_A_FAILURE, is_hang };
    let (outcome, minimized) = match launcher.showing(found) {
        Ok(launcher) => run(&launcher, job),
        Err(error) => (Err(error), None),
    };
    if let (Err(error), Confirmation::Reproduced) = (outcome, found.confirmation) {
        log::warning(&format!("cannot minimize the input: {error:#}"));
    }
    let Some(mut minimized) = minimized.filter(|minimized| minimized.failure.is_same_as(found))
    else {
        let _ = atomic::write(file, &found.input.bytes).and_then(|()| fs::remove_file(&original));
        return None;
    };
    minimized.failure.scaling.clone_from(&found.scaling);
    if is_hang {
        // Its message may name the short limit under which it was minimized.
        minimized.failure.message.clone_from(&found.message);
    }
    let small = minimized.failure.file.as_ref()?;
    if small.canonicalize().ok() != file.canonicalize().ok() {
        let _ = fs::remove_file(file);
    }
    Some((minimized, original))
}

fn run(launcher: &Launcher, job: Job) -> (Result<Outcome>, Option<Minimized>) {
    let (status_line, mut result) = (launcher.status_line(), None);
    let outcome = disk::create_folder(&launcher.artifacts()).and_then(|()| {
        launcher.run(job, |event| match event {
            Event::Minimizing { elapsed, runs, length } => status_line.show(format!(
                "{}  minimizing: {} after {}",
                show_duration(elapsed.as_secs_f64()),
                counted(length, "byte"),
                counted(runs, "run")
            )),
            Event::Unsteady { message } => status_line.interject(|| log::warning_once(&message)),
            Event::Note { message } => status_line.note(&message),
            Event::Minimized { minimized } => result = Some(*minimized),
            _ => {}
        })
    });
    (outcome, result)
}
