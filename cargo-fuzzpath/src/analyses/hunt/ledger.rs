//! The file from which hunted targets learn what to stay clear of. The harness's `hunt/ledger.rs` has
//! its lines.

use crate::analyses::transcript::Transcript;
use crate::base::{disk, Shared};
use crate::common::failure::{Failure, Kind};
use crate::launch::confinement;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// That file, which lasts as long as this value.
pub struct Ledger {
    path: PathBuf,
    file: File,
    /// The lines that were added here, and not by a target.
    own: Shared<BTreeSet<String>>,
    folder: TempDir,
}

impl Ledger {
    /// One with these lines. It has a folder of its own, since targets may write there.
    pub(super) fn of(lines: &[&str]) -> Result<Self> {
        let folder = confinement::scratch_folder()?;
        let path = folder.path().join("ledger");
        let file = File::options().append(true).create(true).open(&path);
        let ledger = Self {
            file: file.with_context(|| disk::cannot_write(&path))?,
            path,
            own: Shared::default(),
            folder,
        };
        lines.iter().for_each(|line| ledger.add(&[line]));
        Ok(ledger)
    }

    /// Its path.
    pub fn file(&self) -> &Path {
        &self.path
    }

    /// Has searches pass over a failure, and a panic perhaps `from_anywhere`. A panic needs only its run.
    pub(super) fn steer(
        &self,
        failure: Option<&Failure>,
        transcript: &Transcript,
        from_anywhere: bool,
    ) {
        let (kind, call) = (failure.map_or(Kind::Panic, Failure::kind), transcript.call());
        let is_step =
            failure.is_some_and(|it| it.input.timeline().is_some()) || transcript.calls.len() > 1;
        match (kind, &transcript.site, &transcript.large) {
            // A place in `std` may be any function's fault.
            (Kind::Panic, Some(site), _) if from_anywhere && !site.contains("/library/") => {
                self.add(&["panic", site])
            }
            (Kind::Panic, Some(site), _) => self.add(&["panic", site, call]),
            (Kind::Panic, None, _) => {}
            (_, _, Some(call)) => self.add(&["large", call]),
            (Kind::Timeout | Kind::Exit, ..) if is_step => self.add(&["call", call]),
            _ => {}
        }
    }

    /// Takes the inputs of the panics that a target has learnt, but for those that have been steered from.
    pub(super) fn take_unjudged(&self, target: &str) -> Vec<Vec<u8>> {
        let files =
            fs::read_dir(self.folder.path()).into_iter().flatten().flatten().map(|it| it.path());
        let take = |file: PathBuf| {
            let contents = fs::read(&file).ok().filter(|_| fs::remove_file(&file).is_ok())?;
            let (line, input) = contents.split_at(contents.iter().position(|&byte| byte == b'\n')?);
            let is_it = |own: &String| {
                line.strip_prefix(own.as_bytes()).is_some_and(|it| matches!(it, [] | [b' ', ..]))
            };
            (!self.own.lock().iter().any(is_it)).then(|| input[1..].to_vec())
        };
        files
            .filter(|file| file.extension().is_some_and(|it| it == target))
            .filter_map(take)
            .collect()
    }

    /// Adds the line of these words. Without it a search is only slower.
    pub(super) fn add(&self, words: &[&str]) {
        if self.own.lock().insert(words.join(" ")) {
            let _ = (&self.file).write_all((words.join(" ") + "\n").as_bytes());
        }
    }
}
