//! Collects the inputs on which the versions differ.

use super::super::ledger::Ledger;
use super::super::searchers::Judge;
use crate::analyses::inputs::files_in;
use crate::analyses::transcript::Transcript;
use crate::base::units::counted;
use crate::base::{disk, Shared};
use crate::common::failure::{Failure, Kind};
use crate::launch::{confinement, Launcher};
use crate::project::Target;
use anyhow::Result;
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

/// Those inputs, in a folder for each target.
pub struct Collector {
    ledger: Ledger,
    folder: TempDir,
    /// The same for those on which today's version dies, each with its failure. No search starts from them.
    deaths: Shared<Vec<(String, Failure)>>,
    total: Shared<u64>,
}

impl Collector {
    /// One that starts with the artifacts of these targets, which it takes over.
    pub fn new(launchers: &[&Launcher]) -> Result<Self> {
        let collector = Self {
            ledger: Ledger::of(&["learn"])?,
            folder: confinement::scratch_folder()?,
            deaths: Shared::default(),
            total: Shared::default(),
        };
        for launcher in launchers {
            disk::create_folder(&collector.folder(launcher.target()))?;
            for file in files_in(&launcher.artifacts()) {
                collector.add(launcher.target(), &fs::read(file)?)?;
            }
        }
        Ok(collector)
    }

    /// That of a target.
    pub fn folder(&self, target: Target) -> PathBuf {
        self.folder.path().join(target.name)
    }

    /// Its files, once the searches are over.
    pub fn files(&self, target: Target) -> Result<Vec<PathBuf>> {
        let deaths = self.deaths.lock();
        deaths
            .iter()
            .filter(|it| it.0 == target.name)
            .try_for_each(|it| self.add(target, &it.1.input.bytes))?;
        Ok(files_in(&self.folder(target)))
    }

    fn add(&self, target: Target, input: &[u8]) -> Result<()> {
        *self.total.lock() += 1;
        Ok(fs::write(self.folder(target).join(disk::sha1(input)), input)?)
    }
}

impl<'a> Judge<'a> for Collector {
    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn meet(&self, launcher: &'a Launcher<'a>, failure: &Failure) -> Result<()> {
        let (target, file) =
            (launcher.target(), self.folder.path().join(disk::sha1(&failure.input.bytes)));
        if failure.kind() == Kind::Panic && failure.label().is_some() {
            return self.add(target, &failure.input.bytes);
        }
        fs::write(&file, &failure.input.bytes)?;
        let Some(ran) = Transcript::of(&launcher.hurried(), &[file])?.pop() else { return Ok(()) };
        self.ledger.steer(ran.failure.as_ref(), &ran.transcript, false);
        // A huge number may well ask for too much of either version.
        let is_todays = ran.transcript.versions.len() == 2 && ran.transcript.large.is_none();
        let mut deaths = self.deaths.lock();
        if let Some(death) =
            ran.failure.filter(|it| is_todays && deaths.iter().all(|known| !known.1.is_same_as(it)))
        {
            deaths.push((target.name.to_owned(), death));
        }
        Ok(())
    }

    fn meet_the_rest(&self, launcher: &'a Launcher<'a>) -> Result<()> {
        self.ledger
            .take_unjudged(launcher.target().name)
            .iter()
            .try_for_each(|input| self.add(launcher.target(), input))
    }

    fn count(&self, target: Target) -> usize {
        fs::read_dir(self.folder(target)).map_or(0, Iterator::count)
    }

    fn progress(&self) -> Vec<String> {
        vec![counted(*self.total.lock(), "differing input")]
    }
}
