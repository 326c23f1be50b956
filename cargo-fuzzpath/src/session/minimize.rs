//! Has a target minimize an input, for `tmin` and for what `run` finds.

use super::{flag, Session};
use crate::base::events::{Confirmation, Event, Finding, Minimized};
use crate::base::units::{counted, show_duration};
use crate::base::{atomic, interrupt, log, text, Outcome};
use crate::output::stdout;
use crate::project::store::originals;
use crate::report;
use anyhow::Result;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// How many seconds `run` spends on a finding.
const SECONDS_FOR_A_FINDING: &str = "3";

/// Minimizes `input`, with its progress shown. There can be a result even after an error.
pub fn run(
    session: &Session,
    flags: &[OsString],
    input: &Path,
) -> (Result<Outcome>, Option<Minimized>) {
    let mut result = None;
    let outcome = session.artifact_prefix().and_then(|prefix| {
        let flags = [&[flag("minimize_crash", "1"), prefix], flags].concat();
        session.run(&flags, &[input.to_owned()], |event| match event {
            Event::Minimizing { seconds, runs, length } => session.display.show(format!(
                "{}  minimizing: {} after {}",
                show_duration(seconds),
                counted(length, "byte"),
                counted(runs, "run")
            )),
            Event::Note { message } => session.display.interject(|| log::note(message)),
            Event::Minimized(minimized) => result = Some(minimized),
            _ => {}
        })
    });
    (outcome, result)
}

/// Puts a smaller input in a new finding's place, and says where the original went.
///
/// Gives nothing, and leaves the finding as it is, if that cannot be done.
pub fn finding(session: &Session, found: &Finding) -> Option<(Minimized, PathBuf)> {
    let file = found.file.as_ref()?;
    if found.confirmation != Confirmation::Reproduced
        && found.confirmation != Confirmation::NotReproduced
        || interrupt::has_happened()
    {
        return None;
    }
    let original = originals::keep(session.target, file, &found.input.bytes)
        .inspect_err(|error| log::warning(&format!("{error:#}")))
        .ok()?;
    let mut flags = vec![flag("fuzzpath_shrink_time", SECONDS_FOR_A_FINDING)];
    flags.extend((found.kind == "timeout").then(|| flag("fuzzpath_hangs", "1")));
    let (outcome, minimized) = run(session, &flags, &original);
    if let (Err(error), Confirmation::Reproduced) = (outcome, found.confirmation) {
        log::warning(&format!("cannot minimize the input: {error:#}"));
    }
    let is_same = |small: &Finding| {
        small.kind == found.kind
            && (found.confirmation == Confirmation::Reproduced || small.location == found.location)
    };
    let Some(mut minimized) = minimized.filter(|minimized| is_same(&minimized.finding)) else {
        let _ =
            atomic::write_whole(file, &found.input.bytes).and_then(|()| fs::remove_file(&original));
        return None;
    };
    if found.kind == "timeout" {
        // Its message may name the short limit under which it was minimized.
        minimized.finding.message.clone_from(&found.message);
    }
    let small = minimized.finding.file.as_ref()?;
    if small.canonicalize().ok() != file.canonicalize().ok() {
        let _ = fs::remove_file(file);
    }
    Some((minimized, original))
}

/// Prints the result, what else was met, and the next steps.
pub fn report(session: &Session, minimized: &Minimized, original: Option<&Path>) {
    let Minimized { from_len, runs, finding, .. } = minimized;
    let (from, to) = match &minimized.shrinking {
        Some(shrinking) => (shrinking.from_steps, counted(shrinking.to_steps, "step")),
        None => (*from_len, counted(finding.input.bytes.len() as u64, "byte")),
    };
    let runs = counted(*runs, "run");
    let caveat =
        if minimized.is_finished { "" } else { " Stopped early: this is the best so far." };
    stdout::result(format_args!("Minimized from {from} to {to} in {runs}.{caveat}"));
    minimized.shrinking.iter().for_each(report::timeline::print_methods);
    report::describe(session, finding);
    if let Some([failures, runs]) = minimized.flaky {
        let share = 100 * failures / runs.max(1);
        stdout::result(format_args!(
            "This failure is flaky: it came back in {failures} of {runs} runs ({share}%).\n"
        ));
    }
    for other in &minimized.others {
        stdout::result(format_args!(
            "Another failure was met on the way: {}\n    saved as {}\n",
            report::headline(session, other),
            other.file.as_deref().map(text::path).unwrap_or_default()
        ));
    }
    let steps = [("Reproduce", "run"), ("Minimize", "tmin")];
    report::next_steps(
        session,
        finding,
        &steps[..if minimized.is_finished && original.is_none() { 1 } else { 2 }],
    );
    if let Some(original) = original {
        stdout::result(format_args!("{:<11}{}", "Original:", text::path(original)));
    }
}
