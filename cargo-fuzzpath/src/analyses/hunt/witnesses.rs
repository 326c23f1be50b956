//! Looks in a corpus for an input with which a call gets past its check.

use crate::analyses::inputs::files_in;
use crate::analyses::transcript::Transcript;
use crate::base::Shared;
use crate::launch::Launcher;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// How many of a corpus's inputs are asked.
const MOST_WITNESSES: usize = 500;

/// For each input that has been run, the calls that it passed.
#[derive(Default)]
pub struct Witnesses(Shared<BTreeMap<PathBuf, Vec<String>>>);

impl Witnesses {
    /// Whether the corpus of a target has one for this call.
    pub fn vouch_for(&self, launcher: &Launcher, call: &str) -> Result<bool> {
        let mut corpus = files_in(&launcher.target().corpus());
        corpus.truncate(MOST_WITNESSES);
        let mut new = corpus.clone();
        new.retain(|file| !self.0.lock().contains_key(file));
        let ran = Transcript::of(launcher, &new)?;
        let mut known = self.0.lock();
        known.extend(ran.into_iter().map(|ran| (ran.file, ran.transcript.passed)));
        Ok(corpus.iter().filter_map(|file| known.get(file)).flatten().any(|it| it == call))
    }
}
