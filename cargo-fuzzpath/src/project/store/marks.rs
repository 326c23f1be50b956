//! The failures that the user has passed judgement on.
//!
//! A mark is a failing input in `known/TARGET/`, with a record in `.marks/SHA1` there. Its failure is
//! learnt by running it, so the mark holds wherever the failing line moves.

use super::build::read_record;
use super::regressions;
use crate::base::{atomic, disk, text};
use crate::common::failure::Failure;
use crate::project::package::Target;
use anyhow::{Context, Result};
use clap::ValueEnum;
use std::fs;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".marks";
const FIRST_LINE: &str = "fuzzpath mark 1";

/// Whose fault a failure is.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Verdict {
    /// The crate's
    Bug,
    /// Its caller's
    Precondition,
}

impl Verdict {
    /// As it is typed and printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bug => "bug",
            Self::Precondition => "precondition",
        }
    }
}

/// A marked input.
pub struct Mark {
    pub file: PathBuf,
    pub verdict: Verdict,
    /// What the failure was that got the verdict.
    summary: String,
}

impl Mark {
    /// Whether its input still fails as it did. After an edit it may meet another fault.
    pub fn is_for(&self, failure: &Failure) -> bool {
        self.summary == summary(failure)
    }
}

/// A failure's kind and message, without the numbers in that.
fn summary(failure: &Failure) -> String {
    let message = failure
        .message
        .lines()
        .next()
        .unwrap_or_default()
        .chars()
        .filter(|c| !c.is_numeric() && !c.is_control());
    format!("{}: {}", failure.kind().name(), String::from_iter(message.take(200)))
        .trim_end()
        .to_owned()
}

/// Marks the failure of these bytes, which are stored under this name. Gives the input's file and the record's.
pub fn add(
    target: Target,
    (name, bytes): (&Path, &[u8]),
    failure: &Failure,
    verdict: Verdict,
) -> Result<[PathBuf; 2]> {
    let (file, record) = (target.known().join(name), record_of(target, bytes));
    disk::create_folder(&target.known().join(FOLDER))?;
    let _lock = disk::lock(&target.known());
    regressions::check_free(&file, bytes)?;
    atomic::replace_text(
        &record,
        &format!("{FIRST_LINE}\nverdict {}\nfailure {}\n", verdict.name(), summary(failure)),
    )?;
    atomic::replace(&file, bytes).map(|()| [file, record])
}

/// Those of a target.
pub fn all(target: Target) -> Result<Vec<Mark>> {
    let read = |file: PathBuf| {
        let bytes = fs::read(&file).map_err(|error| regressions::not_run(&file, error))?;
        let (record, mut verdict, mut summary) = (record_of(target, &bytes), None, String::new());
        if record.exists() {
            read_record(&record, FIRST_LINE, |word, value| {
                match word {
                    "verdict" => verdict = Some(Verdict::from_str(value, true)?),
                    "failure" => value.clone_into(&mut summary),
                    _ => return Err("this release does not know that line".to_owned()),
                }
                Ok(())
            })?;
        }
        let verdict = verdict.with_context(|| {
            let file = text::path(&file);
            format!("{file} has no verdict\nGive it one with `cargo fuzzpath keep --verdict`, or delete it.")
        })?;
        Ok(Mark { file, verdict, summary })
    };
    regressions::files(&target.known()).map(|file| read(file?)).collect()
}

fn record_of(target: Target, bytes: &[u8]) -> PathBuf {
    target.known().join(FOLDER).join(disk::sha1(bytes))
}
