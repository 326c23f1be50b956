//! Leaves one artifact for each distinct failure that a search goes on after.
//!
//! The binary saves and reports the first input of each identity. Whether an older artifact has the
//! same one is decided by running it, so the answer holds however the code has changed since.

use super::announcer::{Announcer, Told};
use super::news::News;
use super::summary::Met;
use crate::analyses::standing;
use crate::base::{disk, interrupt};
use crate::common::events::Event;
use crate::common::failure::{Confirmation, Failure, Identity, Input};
use crate::launch::{Grouping, Job};
use crate::project::store::counts::{Counts, Entry};
use crate::project::store::{artifacts, originals};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// How often the counts are stored, and so how many a kill can lose.
const STORE_EVERY: Duration = Duration::from_secs(10);

/// Writing the counts takes as long as there are entries. So it waits for one new failure in so many,
/// or for [`HOLD`], and other commands wait for the lock meanwhile.
const ENTRIES_PER_CHANGE: usize = 16;
const HOLD: Duration = Duration::from_secs(1);

struct Row {
    met: Met,
    /// How much of its count is on disk.
    stored: u64,
    /// Its place among the search's counts.
    counted_at: Option<usize>,
}

/// The distinct failures of one search, and what is known of the artifacts.
pub struct Triage<'a> {
    announcer: &'a Announcer<'a>,
    folder: PathBuf,
    /// The artifacts from before this search, which are never deleted.
    older: BTreeSet<String>,
    /// How the artifacts that were run fail now, if they do.
    replayed: BTreeMap<String, Option<Failure>>,
    /// The starts of names whose artifacts have all been run, since the counts were last read.
    surveyed: BTreeSet<String>,
    rows: Vec<Row>,
    /// The counts while they are open, and how many failures they have taken in.
    open: Option<(Counts, usize)>,
    last_stored: Instant,
    has_warned: bool,
}

fn name_of(file: &Path) -> String {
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

fn is_reproduced(failure: &Failure) -> bool {
    failure.confirmation == Confirmation::Reproduced
}

impl<'a> Triage<'a> {
    /// Takes note of the artifacts that are there before the search starts, and of the failures that need no telling.
    pub fn new(announcer: &'a Announcer, earlier: impl Iterator<Item = Met>) -> Self {
        let folder = announcer.launcher.artifacts();
        let rows = earlier
            .map(|met| Row { met: Met { count: 0, ..met }, stored: 0, counted_at: None })
            .collect();
        Self {
            announcer,
            older: names_in(&folder),
            folder,
            replayed: BTreeMap::new(),
            surveyed: BTreeSet::new(),
            rows,
            open: None,
            last_stored: Instant::now(),
            has_warned: false,
        }
    }

    /// Whether the user has marked a failure as known.
    pub fn is_known(&self, failure: &Failure) -> bool {
        self.announcer.standings.known(self.announcer.launcher.target(), failure).is_some()
    }

    /// Tells of the failure that has ended a search.
    pub fn end_with(&self, failure: Failure) -> Met {
        let Told { failure, standing, others } =
            self.announcer.present(failure, &|it| !self.is_known(it));
        others.iter().for_each(|known| self.discard(known, &failure, &BTreeMap::new()));
        Met::once(failure, standing)
    }

    /// Deletes the file of a failure that came after the one that has ended a search.
    pub fn pass_over(&self, late: &Failure, fatal: &Failure) {
        self.discard(late, fatal, &BTreeMap::new());
    }

    /// Deals with a failure, and with those that minimizing it turns up.
    pub fn meet(&mut self, failure: Failure) {
        self.announcer.launcher.status_line().clear();
        let (mut counts, changes) = self.open_counts().unzip();
        let mut no_entries = BTreeMap::new();
        let entries = counts.as_mut().map_or(&mut no_entries, |counts| &mut counts.entries);
        let mut waiting = vec![failure];
        while let Some(failure) = waiting.pop() {
            let at = self.rows.iter().position(|row| row.met.failure.is_same_as(&failure));
            if let Some(kept) = at.map(|at| &self.rows[at].met.failure) {
                if is_reproduced(kept) && kept.file.is_some() {
                    self.discard(&failure, kept, entries);
                    continue;
                }
            }
            let Told { failure, standing, others } =
                match self.announcer.standings.known(self.announcer.launcher.target(), &failure) {
                    Some(entry) => self.go_past(failure, entry, entries),
                    None => self.choose(failure, entries),
                };
            // Each of these has failed alone in a process of its own.
            let confirmation = Confirmation::Reproduced;
            waiting.extend(others.into_iter().map(|other| Failure { confirmation, ..other }));
            match at {
                Some(at) => {
                    (self.rows[at].met.failure, self.rows[at].met.standing) = (failure, standing)
                }
                None => self.rows.push(Row {
                    met: Met::once(failure, standing),
                    stored: 0,
                    counted_at: None,
                }),
            }
        }
        self.open = counts.zip(changes.map(|changes| changes + 1));
        if self
            .open
            .as_ref()
            .is_some_and(|(counts, changes)| changes * ENTRIES_PER_CHANGE > counts.entries.len())
        {
            self.store();
        }
    }

    /// A known failure leaves no new file. It is counted for the artifact that was marked, if that is still there.
    fn go_past(
        &self,
        met: Failure,
        known: &standing::Entry,
        entries: &mut BTreeMap<String, Entry>,
    ) -> Told {
        let bytes = fs::read(&known.mark.file).unwrap_or_default();
        let name = format!("{}{}", met.kind().prefix(), disk::sha1(&bytes));
        let file = self
            .older
            .contains(&name)
            .then(|| self.folder.join(&name))
            .inspect(|_| _ = entries.entry(name).or_default());
        let failure = Failure {
            file: file.or(Some(known.mark.file.clone())),
            input: bytes.into(),
            ..met.clone()
        };
        self.discard(&met, &failure, entries);
        Told { failure, standing: self.announcer.standings.of_entry(known), others: Vec::new() }
    }

    /// Picks the artifact that stands for a failure's identity, tells of it, and gives it an entry.
    fn choose(&mut self, failure: Failure, entries: &mut BTreeMap<String, Entry>) -> Told {
        // A file that the user named with a flag is none of our business.
        if failure.file.as_ref().is_none_or(|file| file.parent() != Some(&self.folder)) {
            return self.announcer.present(failure, &|_| false);
        }
        let twin = self.twin(&failure, entries);
        let identity = &failure.identity;
        let is_flaky_twin = |entry: &Entry| {
            entry.unreproduced.as_ref().is_some_and(|text| identity.is_stored_as(text))
        };
        let flaky = entries.iter().find(|(_, entry)| is_flaky_twin(entry));
        let flaky = flaky.map(|(name, _)| self.folder.join(name));
        let chosen = match (twin, &flaky) {
            (Some(twin), _) => twin,
            (None, Some(file)) if !is_reproduced(&failure) => {
                let mut known = Failure { file: Some(file.clone()), ..failure.clone() };
                known.input =
                    Input { bytes: fs::read(file).unwrap_or_default(), ..Input::default() };
                known
            }
            (None, _) => failure.clone(),
        };
        self.discard(&failure, &chosen, entries);
        let is_listed =
            chosen.file.as_ref().is_some_and(|file| entries.contains_key(&name_of(file)));
        let told = match is_listed {
            true => self.announcer.recall(chosen, &failure),
            false => self.announcer.present(chosen, &|_| false),
        };
        let chosen = &told.failure;
        // An input that fails every time takes the place, and the count, of one that does not.
        let outdone = flaky.filter(|file| Some(file) != chosen.file.as_ref());
        let earlier = outdone.and_then(|file| {
            originals::set_aside(&self.folder, &file).ok()?;
            entries.remove(&name_of(&file))
        });
        if let Some(file) = &chosen.file {
            let entry = entries.entry(name_of(file)).or_default();
            entry.count = entry.count.saturating_add(earlier.map_or(0, |earlier| earlier.count));
            entry.unreproduced = (!is_reproduced(chosen)).then(|| identity.to_string());
            if is_reproduced(chosen) {
                self.replayed.insert(name_of(file), Some(chosen.clone()));
            }
        }
        told
    }

    /// An artifact that gives the same failure: one that has a count, or else the shortest.
    fn twin(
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
    fn discard(&self, failure: &Failure, kept: &Failure, entries: &BTreeMap<String, Entry>) {
        let Some(file) = failure.file.as_ref().filter(|_| failure.file != kept.file) else {
            return;
        };
        if !self.older.contains(&name_of(file)) && !entries.contains_key(&name_of(file)) {
            let _ = fs::remove_file(file);
            artifacts::forget(&self.folder, &failure.input.bytes);
        }
    }

    /// Takes in the search's counts by identity.
    pub fn count(&mut self, by_identity: &[(Identity, u64)]) {
        for row in &mut self.rows {
            let identity = &row.met.failure.identity;
            row.counted_at = row
                .counted_at
                .or_else(|| by_identity.iter().position(|(other, _)| other.is_same_as(identity)));
            let counted = row.counted_at.and_then(|at| by_identity.get(at));
            row.met.count = counted.map_or(0, |(_, count)| *count).max(row.met.count);
        }
        if self.last_stored.elapsed() >= if self.open.is_some() { HOLD } else { STORE_EVERY } {
            self.store();
        }
    }

    /// Stores the last counts, and gives the failures in the order that they were met.
    pub fn finish(mut self) -> Vec<Met> {
        self.store();
        let met = |row: Row| Met { total: row.met.total.max(row.met.count), ..row.met };
        self.rows.into_iter().map(met).collect()
    }

    fn open_counts(&mut self) -> Option<(Counts, usize)> {
        self.open.take().or_else(|| {
            // Another command may have added some.
            self.surveyed.clear();
            let counts = Counts::open(&self.folder);
            Some((self.warn(counts)?, 0))
        })
    }

    fn store(&mut self) {
        self.last_stored = Instant::now();
        if self.open.is_none() && self.rows.iter().all(|row| row.stored == row.met.count) {
            return;
        }
        let Some((mut counts, _)) = self.open_counts() else { return };
        for Row { met, stored, .. } in &mut self.rows {
            let name = met.failure.file.as_deref().map(name_of);
            if let Some(entry) = name.and_then(|name| counts.entries.get_mut(&name)) {
                entry.count = entry.count.saturating_add(met.count - *stored);
                met.total = entry.count;
            }
            *stored = met.count;
        }
        if !counts.entries.is_empty() {
            self.warn(counts.save());
        }
    }

    /// Trouble with the counts is no reason to stop, and worth one warning.
    fn warn<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Some(error) = result.as_ref().err().filter(|_| !self.has_warned) {
            self.has_warned = true;
            self.announcer.launcher.status_line().warn(&format!("{error:#}"));
        }
        result.ok()
    }
}
