//! The failures that the user has passed judgement on.
//!
//! A mark is a failing input in `known/TARGET/`, with a record in `.marks/SHA1` there. Its failure is
//! learnt by running it, so the mark holds wherever the failing line moves.

use super::build::read_record;
use super::needs::{self, Needs};
use super::regressions;
use super::sightings::Sighting;
use super::values::{self, Record};
use crate::base::{atomic, disk, text};

use crate::project::package::Target;
use anyhow::{ensure, Result};
use clap::ValueEnum;
use std::fs;
use std::path::PathBuf;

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

/// What the user has said of a failure.
#[derive(Clone, Default)]
pub struct Ruling {
    pub verdict: Option<Verdict>,
    /// Why it is not to fail any command for now.
    pub known: Option<String>,
}

/// A marked input.
pub struct Mark {
    pub file: PathBuf,
    pub ruling: Ruling,
    /// The failure that was meant. After an edit, the input may meet another.
    pub sighting: Sighting,
}

impl Mark {
    /// The one that these bytes have, if any.
    pub fn find(target: Target, bytes: &[u8]) -> Result<Option<Self>> {
        let is_it = |file: &PathBuf| fs::read(file).is_ok_and(|it| it == bytes);
        let file = regressions::files(&target.known()).flatten().find(is_it);
        file.filter(|_| record_of(target, bytes).exists())
            .map(|file| Self::read(target, file))
            .transpose()
    }

    fn read(target: Target, file: PathBuf) -> Result<Self> {
        let bytes = fs::read(&file).map_err(|error| regressions::not_run(&file, error))?;
        let (record, mut ruling, mut sighting) =
            (record_of(target, &bytes), Ruling::default(), Sighting::default());
        if record.exists() {
            read_record(&record, FIRST_LINE, |word, value| {
                match word {
                    "verdict" => ruling.verdict = Some(Verdict::from_str(value, true)?),
                    "known" => ruling.known = Some(value.to_owned()),
                    _ => sighting.set(word, value)?,
                }
                Ok(())
            })?;
        }
        ensure!(
            ruling.verdict.is_some() || ruling.known.is_some(),
            "{} has no mark, or is not the input that was marked\nGive it one with `cargo fuzzpath keep --known REASON`, or delete it.",
            text::path(&file)
        );
        Ok(Self { file, ruling, sighting })
    }

    /// Stores it with these bytes and their other records. Gives the files to commit.
    pub fn write(
        &self,
        target: Target,
        bytes: &[u8],
        needs: &Needs,
        meaning: Option<&Record>,
    ) -> Result<Vec<PathBuf>> {
        let (folder, Ruling { verdict, known }) = (target.known(), &self.ruling);
        disk::create_folder(&folder.join(FOLDER))?;
        let _lock = disk::lock(&folder);
        regressions::check_free(&self.file, bytes)?;
        let lines = [
            verdict.map(|it| format!("verdict {}\n", it.name())),
            known.as_ref().map(|it| format!("known {it}\n")),
        ];
        let lines = String::from_iter(lines.into_iter().flatten());
        atomic::replace_text(
            &record_of(target, bytes),
            &format!("{FIRST_LINE}\n{lines}{}", self.sighting),
        )?;
        needs.write(&folder, bytes)?;
        meaning.map_or(Ok(()), |it| it.write(&folder, bytes))?;
        atomic::replace(&self.file, bytes)?;
        Ok(self.files(target, bytes).into_iter().filter(|file| file.exists()).collect())
    }

    /// Removes it, with the records of these bytes, which are its input's.
    pub fn remove(&self, target: Target, bytes: &[u8]) -> Result<()> {
        self.files(target, bytes).iter().try_for_each(|file| disk::remove(file))
    }

    fn files(&self, target: Target, bytes: &[u8]) -> [PathBuf; 4] {
        let folder = target.known();
        [
            self.file.clone(),
            record_of(target, bytes),
            needs::path(&folder, bytes),
            values::path(&folder, bytes),
        ]
    }
}

/// Those of a target.
pub fn all(target: Target) -> impl Iterator<Item = Result<Mark>> {
    Vec::from_iter(regressions::files(&target.known()).map(|file| Mark::read(target, file?)))
        .into_iter()
}

fn record_of(target: Target, bytes: &[u8]) -> PathBuf {
    target.known().join(FOLDER).join(disk::sha1(bytes))
}
