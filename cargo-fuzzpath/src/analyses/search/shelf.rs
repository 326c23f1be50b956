//! What a search knows of a target's artifacts.
//!
//! Whether an older artifact has a failure's identity is decided by running it, so the answer holds however the code
//! has changed since.

use super::announcer::Announcer;
use super::news::News;
use crate::base::interrupt;
use crate::common::events::Event;
use crate::common::failure::{Confirmation, Failure};
use crate::launch::{Grouping, Job};
use crate::project::store::artifacts;
use crate::project::store::counts::Entry;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The artifacts of one target.
pub struct Shelf<'a> {
    announcer: &'a Announcer<'a>,
    pub folder: PathBuf,
    /// The artifacts from before this search, which are never deleted.
    older: BTreeSet<String>,
    /// How the artifacts that were run fail now, if they do.
    replayed: BTreeMap<String, Option<Failure>>,
    /// The starts of names whose artifacts have all been run, since the counts were last read.
    surveyed: BTreeSet<String>,
    has_warned: bool,
}

/// The name by which the counts know an artifact.
pub fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn names_in(folder: &Path) -> BTreeSet<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .map(|file| name_of(&file))
        .collect()
}

/// Whether its input fails every time.
pub fn is_reproduced(failure: &Failure) -> bool {
    failure.confirmation == Confirmation::Reproduced
}

impl<'a> Shelf<'a> {
    /// Takes note of the artifacts that are there before the search starts.
    pub fn new(announcer: &'a Announcer) -> Self {
        let folder = announcer.launcher.artifacts();
        let (replayed, surveyed) = Default::default();
        Self { announcer, older: names_in(&folder), folder, replayed, surveyed, has_warned: false }
    }

    /// Whether an artifact was there before the search.
    pub fn is_older(&self, name: &str) -> bool {
        self.older.contains(name)
    }

    /// Spares an artifact its run.
    pub fn remember(&mut self, file: &Path, failure: &Failure) {
        self.replayed.insert(name_of(file), Some(failure.clone()));
    }

    /// Has the next question run the artifacts that have come since the last.
    pub fn look_again(&mut self) {
        self.surveyed.clear();
    }

    /// An artifact that gives the same failure: one that has a count, or else the shortest.
    pub fn twin(
        &mut self,
        failure: &Failure,
        entries: &mut BTreeMap<String, Entry>,
    ) -> Option<Failure> {
        let own = name_of(failure.file.as_ref()?);
        if entries.contains_key(&own) && is_reproduced(failure) {
            return None;
        }
        let prefix = own.split_inclusive('-').next()?;
        if self.surveyed.insert(prefix.to_owned()) {
            self.survey(prefix, entries);
        }
        let twins = self.replayed.iter().filter_map(|(name, other)| Some((name, other.as_ref()?)));
        let is_twin = |(name, other): &(&String, &Failure)| {
            other.is_same_as(failure) && **name != own && self.folder.join(name).is_file()
        };
        let twins: Vec<(&String, &Failure)> = twins.filter(is_twin).collect();
        let &(chosen, twin) = twins
            .iter()
            .min_by_key(|(name, other)| (!entries.contains_key(*name), other.input.bytes.len()))?;
        // An edit, or a release that told failures apart in another way, may have left several.
        for (name, _) in twins.iter().filter(|(name, _)| *name != chosen) {
            if let Some((earlier, entry)) = entries.remove(*name).zip(entries.get_mut(chosen)) {
                entry.count = entry.count.saturating_add(earlier.count);
            }
        }
        Some(twin.clone())
    }

    /// Runs the artifacts whose names start so, and forgets the counts of those that now pass. Any
    /// others in the folder are new failures, which will have their turn.
    fn survey(&mut self, prefix: &str, entries: &mut BTreeMap<String, Entry>) {
        let names = self.older.iter().chain(entries.keys()).filter(|name| name.starts_with(prefix));
        let is_due =
            |name: &&String| !self.replayed.contains_key(*name) && self.folder.join(name).is_file();
        let names: BTreeSet<String> = names.filter(is_due).cloned().collect();
        self.replay(&names);
        entries.retain(|name, entry| {
            let passes = self.replayed.get(name).is_some_and(Option::is_none);
            let is_fixed = passes && entry.unreproduced.is_none();
            if is_fixed {
                self.announcer.tell(News::Fixed(&self.folder.join(name)));
            }
            !is_fixed
        });
    }

    fn replay(&mut self, names: &BTreeSet<String>) {
        let files: Vec<PathBuf> = names.iter().map(|name| self.folder.join(name)).collect();
        if files.is_empty() || interrupt::has_happened() {
            return;
        }
        for (launcher, paths) in
            self.warn(self.announcer.launcher.share_out(&files)).unwrap_or_default()
        {
            let ran =
                launcher.run(
                    Job::Replay { paths, grouping: Grouping::Alone },
                    |event| match event {
                        Event::Passed { file, .. } => {
                            _ = self.replayed.insert(name_of(&file), None)
                        }
                        Event::Found { failure } => self.replayed.extend(
                            failure.file.as_deref().map(name_of).map(|name| (name, Some(failure))),
                        ),
                        _ => {}
                    },
                );
            self.warn(ran);
        }
    }

    /// Deletes a new failure's file, since `kept` stands for it.
    pub fn discard(&self, failure: &Failure, kept: &Failure, entries: &BTreeMap<String, Entry>) {
        let Some(file) = failure.file.as_ref().filter(|_| failure.file != kept.file) else {
            return;
        };
        if !self.older.contains(&name_of(file)) && !entries.contains_key(&name_of(file)) {
            let _ = fs::remove_file(file);
            artifacts::forget(&self.folder, &failure.input.bytes);
        }
    }

    /// Trouble with the artifacts or their counts is no reason to stop, and worth one warning.
    pub fn warn<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Some(error) = result.as_ref().err().filter(|_| !self.has_warned) {
            self.has_warned = true;
            self.announcer.launcher.status_line().warn(&format!("{error:#}"));
        }
        result.ok()
    }
}
