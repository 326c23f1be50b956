//! Gives a parser's target its first inputs: the sample files that it accepts, and one for each parser.

use super::ledger::Ledger;
use crate::base::{atomic, disk};
use crate::common::events::Event;
use crate::common::failure::Failure;
use crate::launch::{confinement, Job, Launcher};
use crate::project::hunt::choices;
use anyhow::Result;
use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use tempfile::TempDir;

/// How many of a type's parsers each sample is offered to, and how many samples one target takes.
const MOST_PARSERS: usize = 4;
const MOST_SAMPLES: usize = 32;
/// How many ways to use a sample's value a search starts with.
const VARIANTS: usize = 3;

/// Copies of the sample files, as inputs for each parser.
pub struct Samples {
    folder: TempDir,
    ledger: Ledger,
}

impl Samples {
    /// Reads these files, for targets that have up to so many parsers.
    pub fn of(files: &[PathBuf], parsers: usize) -> Result<Self> {
        let (folder, ledger) = (confinement::scratch_folder()?, Ledger::of(&["sample"])?);
        let parsers = 0..parsers.min(MOST_PARSERS);
        for parser in parsers.clone() {
            fs::create_dir(folder.path().join(parser.to_string()))?;
        }
        for (number, bytes) in files.iter().filter_map(|file| fs::read(file).ok()).enumerate() {
            for parser in parsers.clone() {
                let file = folder.path().join(format!("{parser}/{number:04}"));
                fs::write(file, choices::for_parser(&bytes, parser))?;
            }
        }
        Ok(Self { folder, ledger })
    }

    /// Puts in a target's corpus what it runs without a failure, and gives the failures.
    pub fn seed(&self, launcher: &Launcher, parsers: usize) -> Result<Vec<Failure>> {
        let folders = Vec::from_iter(
            (0..parsers.min(MOST_PARSERS)).map(|it| self.folder.path().join(it.to_string())),
        );
        let (accepted, mut failures) = run(launcher, &folders, Some(&self.ledger))?;
        let mut inputs =
            BTreeSet::from_iter((0..parsers).map(|parser| choices::for_parser(b"", parser)));
        let mut numbers = BTreeSet::new();
        for file in
            accepted.iter().filter(|file| numbers.insert(file.file_name())).take(MOST_SAMPLES)
        {
            let input = fs::read(file)?;
            inputs.extend((0..VARIANTS).map(|seed| choices::with_more(&input, seed)));
            // With no choices, every method that needs no argument is called.
            inputs.extend(input.strip_suffix(&choices::for_parser(b"", 0)[..]).map(<[u8]>::to_vec));
            inputs.insert(input);
        }
        let (corpus, trial) = (launcher.target().corpus(), confinement::scratch_folder()?);
        for (name, input) in inputs.iter().map(|input| (disk::sha1(input), input)) {
            if !corpus.join(&name).exists() {
                fs::write(trial.path().join(name), input)?;
            }
        }
        let (passed, more) = run(launcher, &[trial.path().to_owned()], None)?;
        for file in passed {
            atomic::replace(&corpus.join(file.file_name().unwrap_or_default()), fs::read(&file)?)?;
        }
        failures.extend(more);
        Ok(failures)
    }
}

/// The files that are accepted, in order, and one failure of each kind.
fn run(
    launcher: &Launcher,
    folders: &[PathBuf],
    ledger: Option<&Ledger>,
) -> Result<(Vec<PathBuf>, Vec<Failure>)> {
    let (mut accepted, mut failures) = (Vec::new(), Vec::<Failure>::new());
    launcher.run(
        Job::Sample { folders, ledger: ledger.map(Ledger::file) },
        |event| match event {
            Event::Passed { file, is_rejected: false } => accepted.push(file),
            Event::Found { failure } if failures.iter().all(|it| !it.is_same_as(&failure)) => {
                failures.push(failure)
            }
            _ => {}
        },
    )?;
    accepted.sort();
    Ok((accepted, failures))
}
