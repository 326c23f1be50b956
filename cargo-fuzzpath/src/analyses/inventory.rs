//! Sorts the inputs that fail, or that once did, into one row for each failure.

use super::standing::{is_shared, Entry, Now, Standing, Standings};
use crate::common::failure::{Failure, Kind};
use crate::launch::{Launcher, Recalled};
use crate::project::store::counts::Counts;
use crate::project::store::originals;
use crate::project::store::sightings::Sighting;
use crate::project::Target;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What has become of a failure, in the order that rows are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Open,
    Known,
    Fixed,
}

impl State {
    /// That of one that is still there.
    pub fn of(standing: &Standing) -> Self {
        if standing.known.is_some() {
            Self::Known
        } else {
            Self::Open
        }
    }

    /// As it is printed.
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Known => "known",
            Self::Fixed => "fixed",
        }
    }
}

/// One input of a failure.
pub struct Specimen<'a> {
    /// How it was run.
    pub way: Recalled<'a>,
    pub file: Option<PathBuf>,
    pub bytes: Vec<u8>,
    /// There is none if it passes.
    pub failure: Option<Failure>,
    /// How it fails or failed, if that is known.
    pub sighting: Option<Sighting>,
    pub standing: Standing,
}

/// One failure.
pub struct Row<'a> {
    pub specimens: Vec<Specimen<'a>>,
    /// How often searches have met it.
    pub count: u64,
}

impl Specimen<'_> {
    fn lies_in(&self, folder: PathBuf) -> bool {
        self.file.as_ref().is_some_and(|file| file.starts_with(folder))
    }

    fn is_like(&self, other: &Self) -> bool {
        let (own, theirs) = (self.way.target, other.way.target);
        let place = |it: &Self| it.sighting.clone().and_then(|it| Some((it.kind, it.place?)));
        match (&self.failure, &other.failure) {
            (Some(a), Some(b)) => is_shared((own, a), (theirs, b)),
            (None, None) => {
                own.artifacts() == theirs.artifacts() && self.bytes == other.bytes
                    || own.project.folder == theirs.project.folder
                        && place(self).is_some_and(|it| Some(it) == place(other))
            }
            _ => false,
        }
    }
}

impl<'a> Row<'a> {
    /// The smallest input, of those that fail the command if any does. One that is committed wins a tie.
    pub fn smallest(&self) -> &Specimen<'a> {
        let key = |it: &&Specimen| {
            (!it.standing.counts(), it.bytes.len(), it.lies_in(it.way.target.artifacts()))
        };
        self.specimens.iter().min_by_key(key).unwrap_or(&self.specimens[0])
    }

    /// What has become of it.
    pub fn state(&self) -> State {
        let Specimen { failure, standing, .. } = self.smallest();
        failure.as_ref().map_or(State::Fixed, |_| State::of(standing))
    }

    /// Whether it fails the command.
    pub fn counts(&self) -> bool {
        self.state() == State::Open && self.smallest().standing.counts()
    }

    /// Whether one of its inputs is a regression.
    pub fn is_kept(&self) -> bool {
        self.specimens.iter().any(|it| it.lies_in(it.way.target.regressions()))
    }

    /// How it fails or failed, if that is known.
    pub fn sighting(&self) -> Option<&Sighting> {
        [self.smallest()].into_iter().chain(&self.specimens).find_map(|it| it.sighting.as_ref())
    }

    /// The targets that have it.
    pub fn targets(&self) -> Vec<Target<'a>> {
        BTreeMap::from_iter(self.specimens.iter().map(|it| (it.way.target.name, it.way.target)))
            .into_values()
            .collect()
    }
}

/// The rows so far.
#[derive(Default)]
pub struct Inventory<'a>(Vec<Row<'a>>);

impl<'a> Inventory<'a> {
    /// Adds an input that fails, and gives its row.
    pub fn add_failing(
        &mut self,
        way: Recalled<'a>,
        failure: &Failure,
        standing: Standing,
    ) -> &Row<'a> {
        let (file, bytes) = (failure.file.clone(), failure.input.bytes.clone());
        let sighting = Some(Sighting::of(way.target.project, failure));
        self.add(Specimen { way, file, bytes, failure: Some(failure.clone()), sighting, standing })
    }

    /// Adds a regression or an artifact that passes, unless it never failed or a smaller one stands for it.
    pub fn add_passing(&mut self, way: Recalled<'a>, file: &Path) {
        let (target, bytes) = (way.target, std::fs::read(file).unwrap_or_default());
        let shelves = [target.regressions(), target.artifacts()];
        let sighting = shelves.iter().find_map(|folder| Sighting::find(folder, &bytes).ok()?);
        let is_named = |kind: &Kind| {
            file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(kind.prefix()))
        };
        let has_failed = sighting.is_some()
            || [Kind::Panic, Kind::Timeout, Kind::OutOfMemory, Kind::Leak].iter().any(is_named);
        if file.starts_with(&shelves[0])
            || has_failed && !file.starts_with(originals::folder(&shelves[1]))
        {
            self.add(Specimen {
                way,
                file: Some(file.into()),
                bytes,
                failure: None,
                sighting,
                standing: Standing::default(),
            });
        }
    }

    /// Adds the known failures of a target. Gives those that are fixed.
    pub fn add_known<'s, 'k>(
        &mut self,
        launcher: &Launcher<'a>,
        standings: &'s Standings<'k>,
    ) -> Vec<&'s Entry<'k>> {
        let mut fixed = Vec::new();
        for (entry, now) in standings.check(launcher) {
            let (way, file) =
                (Recalled::of(launcher.target(), launcher.invocation()), entry.mark.file.clone());
            match now {
                Now::Fails(failure) => {
                    _ = self.add_failing(way, failure, standings.of_entry(entry))
                }
                Now::HasLapsed(failure) => {
                    _ = self.add_failing(
                        way,
                        failure,
                        standings.of(launcher.invocation(), &[failure]),
                    )
                }
                Now::Passes => {
                    let (bytes, sighting) = (
                        std::fs::read(&file).unwrap_or_default(),
                        Some(entry.mark.sighting.clone()),
                    );
                    self.add(Specimen {
                        way,
                        file: Some(file),
                        bytes,
                        failure: None,
                        sighting,
                        standing: Standing::default(),
                    });
                    fixed.push(entry);
                }
                Now::IsVoid => {}
            }
        }
        fixed
    }

    fn add(&mut self, specimen: Specimen<'a>) -> &Row<'a> {
        let at = self.0.iter().position(|row| row.specimens.iter().any(|it| it.is_like(&specimen)));
        let at = at.unwrap_or_else(|| {
            self.0.push(Row { specimens: Vec::new(), count: 0 });
            self.0.len() - 1
        });
        self.0[at].specimens.push(specimen);
        &self.0[at]
    }

    /// The rows with their stored counts, those that fail the command first.
    pub fn finish(mut self) -> Vec<Row<'a>> {
        let mut stored = BTreeMap::new();
        for row in &mut self.0 {
            let files = Vec::from_iter(
                row.specimens
                    .iter()
                    .filter_map(|it| Some((it.way.target.artifacts(), it.file.clone()?))),
            );
            for (folder, file) in
                files.into_iter().filter(|(folder, file)| file.parent() == Some(folder))
            {
                let counts = stored.entry(folder.clone()).or_insert_with(|| {
                    Counts::open(&folder).map(|it| it.entries).unwrap_or_default()
                });
                row.count += counts
                    .remove(&*file.file_name().unwrap_or_default().to_string_lossy())
                    .map_or(0, |it| it.count);
            }
            row.count = row.count.max(1);
        }
        self.0.sort_by_key(|row| (row.state(), !row.counts()));
        self.0
    }
}
