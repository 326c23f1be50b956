//! The failures that the user has passed judgement on.
//!
//! A mark is a failing input in `known/TARGET/`, with a record in `.marks/SHA1` there. Its failure is
//! learnt by running it, so the mark holds wherever the failing line moves.

use super::build::read_record;
use super::regressions;
use crate::base::{atomic, disk, text};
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

/// Marks these bytes, which are stored under this name. Gives the input's file and the record's.
pub fn add(target: Target, name: &Path, bytes: &[u8], verdict: Verdict) -> Result<[PathBuf; 2]> {
    let (file, record) = (target.known().join(name), record_of(target, bytes));
    disk::create_folder(&target.known().join(FOLDER))?;
    let _lock = disk::lock(&target.known());
    regressions::check_free(&file, bytes)?;
    atomic::replace_text(&record, &format!("{FIRST_LINE}\nverdict {}\n", verdict.name()))?;
    atomic::replace(&file, bytes).map(|()| [file, record])
}

/// Each marked input of a target, with its verdict.
pub fn all(target: Target) -> Result<Vec<(PathBuf, Verdict)>> {
    let read = |file: PathBuf| {
        let bytes = fs::read(&file).map_err(|error| regressions::not_run(&file, error))?;
        let (record, mut verdict) = (record_of(target, &bytes), None);
        if record.exists() {
            read_record(&record, FIRST_LINE, |word, value| match word {
                "verdict" => Verdict::from_str(value, true).map(|it| verdict = Some(it)),
                _ => Err("this release does not know that line".to_owned()),
            })?;
        }
        let verdict = verdict.with_context(|| {
            let file = text::path(&file);
            format!("{file} has no verdict\nGive it one with `cargo fuzzpath keep --verdict`, or delete it.")
        })?;
        Ok((file, verdict))
    };
    regressions::files(&target.known()).map(|file| read(file?)).collect()
}

fn record_of(target: Target, bytes: &[u8]) -> PathBuf {
    target.known().join(FOLDER).join(disk::sha1(bytes))
}
