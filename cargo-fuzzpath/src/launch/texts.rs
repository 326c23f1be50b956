//! Inputs that people write as text. Before a job, each gets a stand-in that holds its bytes.
//!
//! The binary is told the folder of the stand-ins. Wherever it meets a file with that folder's
//! extension, it reads the stand-in that is named by the hash of the file's text. So it lists folders
//! as ever, and every event names the user's file.

use super::decoder::{Decoder, Translation};
use super::{programs, values};
use crate::base::steps::format::{HEADER, TEXT_EXTENSION};
use crate::base::units::MAX_INPUT;
use crate::base::{atomic, disk, interrupt, log, text, StatusLine};
use crate::common::failure::Meaning;
use crate::common::texts::{has_extension, VALUE};
use crate::compile::Binary;
use crate::project::Target;
use anyhow::{anyhow, ensure, Context, Error, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;

/// The stand-ins of an earlier build are kept this long, since a search may still be reading them.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);
/// The file among a binary's stand-ins that holds the extension of its target's texts, or nothing.
const EXTENSION_FILE: &str = "extension";

/// The extension of the file beside a stand-in that holds its warnings.
const WARNINGS: &str = "warnings";

/// A way to write an input as text.
struct Notation {
    extension: &'static str,
    /// Whether it is for a target to which some input means this.
    suits: fn(&Meaning) -> bool,
    translate: fn(&Path, &str, &mut Decoder) -> Result<Translation>,
}

const NOTATIONS: [Notation; 2] = [
    Notation { extension: VALUE, suits: values::suits, translate: values::translate },
    Notation { extension: TEXT_EXTENSION, suits: programs::suits, translate: programs::translate },
];

/// Starts the binary, and lends out what some input means to it, and its decoder.
pub(super) type Serve<'a> = Box<dyn Fn(&mut dyn FnMut(&Meaning, &mut Decoder)) -> Result<()> + 'a>;

/// What makes the stand-ins for one target's binary.
pub(super) struct Translator<'a> {
    pub target: Target<'a>,
    pub binary: &'a Binary,
    pub status_line: &'a StatusLine,
    pub serve: Serve<'a>,
}

/// The stand-ins for a job's inputs.
#[derive(Default)]
pub(super) struct StandIns {
    /// Where they are, unless the job has no text that its target takes.
    pub folder: Option<PathBuf>,
    /// Why some text has none.
    pub refusal: Option<Error>,
}

impl StandIns {
    /// Their folder, if every text has one.
    pub fn complete(self) -> Result<Option<PathBuf>> {
        self.refusal.map_or(Ok(self.folder), Err)
    }
}

/// Whether a file's name makes it a text for some kind of target.
pub fn may_be_text(file: &Path) -> bool {
    NOTATIONS.iter().any(|it| has_extension(file, it.extension))
}

/// The bytes that a target gets for a file, given the folder of its stand-ins.
pub(super) fn read(file: &Path, folder: Option<&Path>) -> Result<Vec<u8>> {
    let read = |it: &Path| fs::read(it).with_context(|| format!("cannot read {}", text::path(it)));
    match folder.filter(|folder| has_extension(file, folder.extension().unwrap_or_default())) {
        Some(folder) => read(&folder.join(disk::sha1(&read(file)?))),
        None => read(file),
    }
}

impl Translator<'_> {
    /// Sees to it that the texts at or below some paths have stand-ins. That starts the binary only if
    /// it or a text is new.
    pub fn stand_ins(&self, paths: &[PathBuf]) -> Result<StandIns> {
        let mut texts = texts_at(paths);
        if texts.is_empty() {
            return Ok(StandIns::default());
        }
        let Some((notation, folder)) = self.notation()? else { return Ok(StandIns::default()) };
        texts.retain(|file| has_extension(file, notation.extension));
        // The binary tells of a file that cannot be read.
        let all = Vec::from_iter(
            texts
                .into_iter()
                .filter_map(|file| Some((folder.join(disk::sha1(&fs::read(&file).ok()?)), file))),
        );
        let lacking =
            all.iter().filter(|it| !it.0.exists()).map(|(stand_in, file)| (file, stand_in));
        let (lacking, mut refusals) = (Vec::from_iter(lacking), Vec::new());
        if !lacking.is_empty() {
            (self.serve)(&mut |_, decoder| {
                for &(file, stand_in) in lacking.iter().take_while(|_| !interrupt::has_happened()) {
                    self.status_line.show(format!("reading {}", text::path(file)));
                    let made = self.translate(notation, file, stand_in, decoder);
                    refusals.extend(made.err().map(|error| (file, error)));
                }
            })?;
        }
        ensure!(!interrupt::has_happened(), "the target was told to stop");
        for (stand_in, file) in &all {
            let warnings =
                fs::read_to_string(stand_in.with_extension(WARNINGS)).unwrap_or_default();
            warnings.split_terminator('\0').for_each(|it| {
                self.status_line
                    .interject(|| log::warning_once(&format!("{}:{it}", text::path(file))))
            });
        }
        Ok(StandIns { folder: Some(folder), refusal: as_one(refusals) })
    }

    /// Whether the target takes a file of this name for a text.
    pub fn takes(&self, file: &Path) -> Result<bool> {
        let found = may_be_text(file).then(|| self.notation()).transpose()?.flatten();
        Ok(found.is_some_and(|it| has_extension(file, it.0.extension)))
    }

    /// The notation that the target takes, if any, and the folder for its stand-ins.
    fn notation(&self) -> Result<Option<(&'static Notation, PathBuf)>> {
        // Cargo replaces a binary, and never writes into one.
        let about = fs::metadata(self.binary.path())?;
        let build = disk::fingerprint((about.len(), about.modified()?, self.target.name));
        let cache = self.binary.public_path().with_extension("texts").join(build);
        let note = cache.join(EXTENSION_FILE);
        if !note.exists() {
            let mut extension = None;
            (self.serve)(&mut |meaning, _| {
                extension = Some(
                    NOTATIONS.iter().find(|it| (it.suits)(meaning)).map_or("", |it| it.extension),
                );
            })?;
            let extension = extension.filter(|_| !interrupt::has_happened());
            let extension = extension.context("the target was told to stop")?;
            remove_old(&cache.with_file_name(""));
            disk::create_folder(&cache.join("stand-ins").with_extension(extension))?;
            atomic::replace(&note, extension)?;
        }
        let extension = disk::read_text(&note)?;
        let notation = NOTATIONS.iter().find(|it| it.extension == extension);
        Ok(notation.map(|it| (it, cache.join("stand-ins").with_extension(extension))))
    }

    fn translate(
        &self,
        notation: &Notation,
        file: &Path,
        stand_in: &Path,
        decoder: &mut Decoder,
    ) -> Result<()> {
        let (name, extension) = (text::path(file), notation.extension);
        if let Some(stored) =
            fs::read(file).ok().filter(|it| it.starts_with(HEADER) && extension == TEXT_EXTENSION)
        {
            return atomic::replace(stand_in, stored);
        }
        let text = disk::read_text(file).map_err(|error| {
            anyhow!("{error:#}\nSave it as UTF-8. If it holds bytes, give it a name that does not end in `.{extension}`.")
        })?;
        if extension == VALUE && disk::is_within(file, &self.target.regressions()) {
            self.status_line.warn(&format!("plain `cargo test` reads {name} as bytes, and so does not guard it; move it to the seeds, and `keep` it from there"));
        }
        let Translation { bytes, warnings } = (notation.translate)(file, &text, decoder)?;
        if !warnings.is_empty() {
            atomic::replace(&stand_in.with_extension(WARNINGS), warnings.join("\0"))?;
        }
        atomic::replace(stand_in, bytes)
    }
}

/// The files that may be texts among those that the binary would list.
fn texts_at(paths: &[PathBuf]) -> Vec<PathBuf> {
    let entries = paths.iter().flat_map(|path| {
        let walk = WalkDir::new(path).follow_links(true).into_iter();
        walk.filter_entry(|it| it.depth() == 0 || !disk::is_hidden(it.path())).flatten()
    });
    let texts = entries.filter(|it| it.file_type().is_file() && may_be_text(it.path()));
    let texts = texts.filter(|it| it.metadata().is_ok_and(|about| about.len() <= MAX_INPUT));
    let mut texts = Vec::from_iter(texts.map(|it| it.into_path()));
    texts.sort();
    texts
}

/// The first error in full, with the names of the other files.
fn as_one(refusals: Vec<(&PathBuf, Error)>) -> Option<Error> {
    let mut refusals = refusals.into_iter();
    let (_, first) = refusals.next()?;
    let others = Vec::from_iter(refusals.map(|(file, _)| text::path(file)));
    Some(match others.is_empty() {
        true => first,
        false => anyhow!("{first:#}\nThese cannot be read either: {}", others.join(", ")),
    })
}

fn remove_old(caches: &Path) {
    for cache in fs::read_dir(caches).into_iter().flatten().flatten() {
        let age = cache.metadata().and_then(|it| it.modified()).map(|it| it.elapsed());
        if matches!(age, Ok(Ok(age)) if age > KEPT_FOR) {
            let _ = fs::remove_dir_all(cache.path());
        }
    }
}
