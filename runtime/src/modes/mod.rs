//! The jobs that a binary can do. Each runs in the supervisor and returns an exit code.

pub mod fuzz;
pub mod inspect;
pub mod jobs;
pub mod merge;
pub mod minimize;
pub mod oracle;
pub mod replay_all;
pub mod reproduce;
pub mod words;

use crate::cage::{Ending, Limits};
use crate::decode::{self, Value};
use crate::events::Event;
use crate::failure::{Failure, Kind};
use crate::options::Options;
use crate::replay::Replayer;
use crate::sys::process;
use crate::timeline::Program;
use crate::Result;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Where a failing input is saved.
fn artifact_path(options: &Options, kind: Kind, input: &[u8]) -> PathBuf {
    options
        .exact_artifact_path
        .clone()
        .unwrap_or_else(|| named_by_contents(options, kind.prefix(), input))
}

fn named_by_contents(options: &Options, kind: &str, input: &[u8]) -> PathBuf {
    let mut path = options.artifact_prefix.clone();
    path.push(kind);
    path.push(crate::sha1::hex(input));
    path.into()
}

fn check_counters() -> Result<()> {
    if crate::sys::counters::edge_count() == 0 {
        return Err("this binary has no coverage counters\nBuild it with `cargo fuzzpath build`."
            .to_owned());
    }
    Ok(())
}

/// Better to refuse now than after a night's search.
fn check_artifact_folder(options: &Options) -> Result<()> {
    let example = artifact_path(options, Kind::Panic, b"");
    options.protocol.provide(example.parent());
    match example.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir()) {
        Some(folder) => Err(format!(
            "the folder to save in, {}, does not exist\nCreate it, or name another.",
            folder.display()
        )),
        None => Ok(()),
    }
}

/// The value to show in a report. Only the subcommand shows one.
fn value_for_report(options: &Options, input: &[u8]) -> Option<Value> {
    let is_wanted = crate::events::is_connected() && !process::interrupted();
    is_wanted.then(|| decode::decode(input, options.limits()).ok()).flatten()
}

/// Renaming a step disarms the stored failures that hold it, which must not go unsaid.
fn report_skipped(file: &Path, input: &[u8], program: &Program) {
    if let steps @ 1.. = program.unknown_steps(input) {
        Event::Skipped { file, steps }.send();
    }
}

/// Runs an input in fresh processes until it fails, and also gives how long that run took. `None`
/// means that the user interrupted.
fn first_failure(
    file: &Path,
    input: &[u8],
    limits: Limits,
    job: &str,
) -> Result<Option<(Failure, Duration)>> {
    const MOST_RUNS: u32 = 200;
    const PATIENCE: Duration = Duration::from_secs(2);
    let mut replayer = Replayer::new(limits)?;
    let (started, mut runs) = (Instant::now(), 0);
    while runs < MOST_RUNS && started.elapsed() < PATIENCE {
        let before = Instant::now();
        match replayer.run(input)? {
            Ending::Failed(failure) => return Ok(Some((*failure, before.elapsed()))),
            Ending::Interrupted => return Ok(None),
            Ending::Finished => runs += 1,
        }
    }
    let times = if runs == 1 { "once".to_owned() } else { format!("{runs} times") };
    Err(format!(
        "{} does not fail (it was run {times}), so there is nothing to {job}\n\
         Name an input that fails, with the sanitizer and limits under which it was found.",
        file.display()
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_binary_without_counters_such_as_this_one_is_refused() {
        assert!(super::check_counters().unwrap_err().contains("no coverage counters"));
    }
}
