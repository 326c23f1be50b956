//! Leaves one artifact for each distinct failure that a search goes on after.
//!
//! The binary saves and reports the first input of each identity, and this keeps their counts.

use super::announcer::{Announcer, Told};
use super::shelf::{is_reproduced, name_of, Shelf};
use super::summary::Met;
use crate::analyses::standing;
use crate::base::disk;
use crate::common::failure::{Confirmation, Failure, Identity, Input};
use crate::project::store::counts::{Counts, Entry};
use crate::project::store::originals;
use std::collections::BTreeMap;
use std::fs;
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

/// The distinct failures of one search.
pub struct Triage<'a> {
    announcer: &'a Announcer<'a>,
    shelf: Shelf<'a>,
    rows: Vec<Row>,
    /// The counts while they are open, and how many failures they have taken in.
    open: Option<(Counts, usize)>,
    last_stored: Instant,
}

impl<'a> Triage<'a> {
    /// Takes note of the artifacts that are there before the search starts, and of the failures that need no telling.
    pub fn new(announcer: &'a Announcer, earlier: impl Iterator<Item = Met>) -> Self {
        let rows = earlier
            .map(|met| Row { met: Met { count: 0, ..met }, stored: 0, counted_at: None })
            .collect();
        Self {
            announcer,
            shelf: Shelf::new(announcer),
            rows,
            open: None,
            last_stored: Instant::now(),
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
        others.iter().for_each(|known| self.shelf.discard(known, &failure, &BTreeMap::new()));
        Met::once(failure, standing)
    }

    /// Deletes the file of a failure that came after the one that has ended a search.
    pub fn pass_over(&self, late: &Failure, fatal: &Failure) {
        self.shelf.discard(late, fatal, &BTreeMap::new());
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
                    self.shelf.discard(&failure, kept, entries);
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
            .shelf
            .is_older(&name)
            .then(|| self.shelf.folder.join(&name))
            .inspect(|_| _ = entries.entry(name).or_default());
        let failure = Failure {
            file: file.or(Some(known.mark.file.clone())),
            input: bytes.into(),
            ..met.clone()
        };
        self.shelf.discard(&met, &failure, entries);
        Told { failure, standing: self.announcer.standings.of_entry(known), others: Vec::new() }
    }

    /// Picks the artifact that stands for a failure's identity, tells of it, and gives it an entry.
    fn choose(&mut self, failure: Failure, entries: &mut BTreeMap<String, Entry>) -> Told {
        // A file that the user named with a flag is none of our business.
        if failure.file.as_ref().is_none_or(|file| file.parent() != Some(&self.shelf.folder)) {
            return self.announcer.present(failure, &|_| false);
        }
        let twin = self.shelf.twin(&failure, entries);
        let identity = &failure.identity;
        let is_flaky_twin = |entry: &Entry| {
            entry.unreproduced.as_ref().is_some_and(|text| identity.is_stored_as(text))
        };
        let flaky = entries.iter().find(|(_, entry)| is_flaky_twin(entry));
        let flaky = flaky.map(|(name, _)| self.shelf.folder.join(name));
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
        self.shelf.discard(&failure, &chosen, entries);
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
            originals::set_aside(&self.shelf.folder, &file).ok()?;
            entries.remove(&name_of(&file))
        });
        if let Some(file) = &chosen.file {
            let entry = entries.entry(name_of(file)).or_default();
            entry.count = entry.count.saturating_add(earlier.map_or(0, |earlier| earlier.count));
            entry.unreproduced = (!is_reproduced(chosen)).then(|| identity.to_string());
            if is_reproduced(chosen) {
                self.shelf.remember(file, chosen);
            }
        }
        told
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
            self.shelf.look_again();
            let counts = Counts::open(&self.shelf.folder);
            Some((self.shelf.warn(counts)?, 0))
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
            self.shelf.warn(counts.save());
        }
    }
}
