//! Notes of which targets and builds have grown a corpus, so that `cmin` keeps what each one needs.
//!
//! A note is a file in `.builds/` in the corpus folder, named by its contents, so searches need no
//! lock. A target's own corpus needs none while only its plain build has grown it.

use super::build::{read_record, Build};
use crate::base::{atomic, disk, text};
use crate::project::package::{Project, Target};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".builds";
const FIRST_LINE: &str = "fuzzpath build 1";

/// A target, as it was built for a search.
#[derive(Default)]
pub struct Grower {
    pub package: String,
    pub target: String,
    pub build: Build,
    /// The native libraries that gave coverage, which takes a compiler that not every machine has.
    pub libraries: Vec<String>,
    /// Its note, unless it is only the plain build of a target whose corpus this is.
    pub note: Option<PathBuf>,
}

impl Grower {
    fn of(target: Target, build: Build) -> Self {
        let (package, target) = (target.project.package.clone(), target.name.to_owned());
        Self { package, target, build, ..Self::default() }
    }

    /// Whether it is a build of this target.
    pub fn is(&self, target: Target) -> bool {
        self.package == target.project.package && self.target == target.name
    }

    fn write(&self, corpus: &Path) -> Result<()> {
        let Self { package, target, build, libraries, .. } = self;
        let libraries: String = libraries.iter().map(|name| format!("covers {name}\n")).collect();
        let note = format!("{FIRST_LINE}\npackage {package}\ntarget {target}\n{build}{libraries}");
        disk::create_folder(&corpus.join(FOLDER))?;
        atomic::replace_text(&corpus.join(FOLDER).join(disk::sha1(note.as_bytes())), &note)
    }

    fn read(file: PathBuf) -> Result<Self> {
        let mut grower = Self::default();
        read_record(&file, FIRST_LINE, |word, value| {
            match word {
                "package" => grower.package = value.to_owned(),
                "target" => grower.target = value.to_owned(),
                "covers" => grower.libraries.push(value.to_owned()),
                _ => grower.build.set(word, value)?,
            }
            Ok(())
        })?;
        Ok(Self { note: Some(file), ..grower })
    }
}

/// Notes that a search by this build, with coverage of these `libraries`, is about to save to a corpus.
pub fn note(corpus: &Path, target: Target, build: Build, libraries: &[&str]) -> Result<()> {
    if !corpus.join(FOLDER).exists() {
        let owners = Vec::from_iter(owners(corpus, target.project));
        let is_plain = build == Build::default() && libraries.is_empty();
        if is_plain && owners.iter().any(|owner| owner.name == target.name) {
            return Ok(());
        }
        let has_files = fs::read_dir(corpus).is_ok_and(|mut files| files.next().is_some());
        for owner in owners.into_iter().filter(|_| has_files) {
            Grower::of(owner, Build::default()).write(corpus)?;
        }
    }
    let libraries = libraries.iter().map(ToString::to_string).collect();
    Grower { libraries, ..Grower::of(target, build) }.write(corpus)
}

/// All that have grown a corpus, which may be that of a target of one of these projects.
pub fn all(corpus: &Path, projects: &[&Project]) -> Result<Vec<Grower>> {
    let (notes, mut growers) = (corpus.join(FOLDER), Vec::new());
    if notes.symlink_metadata().is_ok() {
        let entries = fs::read_dir(&notes).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.with_context(|| format!("cannot read {}", text::path(&notes)))?;
        let mut files = Vec::from_iter(entries.iter().map(fs::DirEntry::path));
        files.retain(|file| !disk::is_hidden(file));
        files.sort();
        growers = files.into_iter().map(Grower::read).collect::<Result<_>>()?;
    }
    for owner in projects.iter().flat_map(|project| owners(corpus, project)) {
        if !growers.iter().any(|grower| grower.is(owner)) {
            growers.push(Grower::of(owner, Build::default()));
        }
    }
    Ok(growers)
}

/// Links can make one folder the corpus of several targets.
fn owners<'a>(corpus: &'a Path, project: &'a Project) -> impl Iterator<Item = Target<'a>> {
    project.targets().filter(|target| disk::is_within(corpus, &target.corpus()))
}
