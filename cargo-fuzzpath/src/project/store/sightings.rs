//! Records of how inputs failed. They name a failure that is fixed, and tell whether one is the same after an edit.
//!
//! A record is `.seen/SHA1` among a target's artifacts or regressions. A mark has the same lines.

use super::build::read_record;
use crate::base::steps;
use crate::base::{atomic, disk};
use crate::common::failure::{Failure, Frame, Kind};
use crate::project::package::Project;
use anyhow::Result;
use std::fmt;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".seen";
const FIRST_LINE: &str = "fuzzpath seen 1";

/// How an input failed, in terms that outlast a build.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sighting {
    /// The name of its [`Kind`].
    pub kind: String,
    /// Its first line.
    pub message: String,
    /// Its file is named from the fuzz package, and its function without a path.
    pub place: Option<Frame>,
    /// The code on that line.
    source: String,
}

fn one_line(text: &str) -> String {
    let letters = text.lines().next().unwrap_or_default().chars().filter(|c| !c.is_control());
    String::from_iter(letters.take(200)).trim().to_owned()
}

/// The lines of the file in which a failure is.
fn source_of(project: &Project, at: &Frame) -> Vec<String> {
    let text = disk::read_text(&project.source_file(at.file.as_ref())).unwrap_or_default();
    text.lines().map(one_line).collect()
}

/// A record may be committed, so it does not say where cargo keeps its downloads.
fn portable(project: &Project, file: &str) -> String {
    let downloaded = ["/registry/src/", "/git/checkouts/"]
        .iter()
        .find_map(|folder| Some(file.split_once(folder)?.1.split_once('/')?.1));
    let own = Some(project.source_file(file.as_ref())).filter(|it| it.exists());
    let own = own.and_then(|it| pathdiff::diff_paths(it, &project.folder));
    one_line(downloaded.or(own.as_deref().and_then(Path::to_str)).unwrap_or(file))
}

impl Sighting {
    /// That of a failure of one of a project's targets.
    pub fn of(project: &Project, failure: &Failure) -> Self {
        let place = |at: &Frame| {
            let is_there = |it: &&Frame| it.line == at.line && it.file.ends_with(&at.file);
            let path = &failure.frames.iter().find(is_there).unwrap_or(at).function;
            let name = path.rsplit("::").find(|part| !part.starts_with(['{', '<']));
            let (function, file) =
                (one_line(name.unwrap_or_default()), portable(project, &at.file));
            Frame { function, file, ..*at }
        };
        let source =
            |at: &Frame| source_of(project, at).into_iter().nth(at.line.checked_sub(1)? as usize);
        Self {
            kind: failure.kind().name().to_owned(),
            message: one_line(&failure.message),
            place: failure.location.as_ref().map(place),
            source: failure.location.as_ref().and_then(source).unwrap_or_default(),
        }
    }

    /// Whether the same input's failure in a later build is still this one. Its line may have moved or been
    /// edited, but not both.
    pub fn holds_for(&self, project: &Project, failure: &Failure) -> bool {
        let words = |it: &Self| it.message.replace(char::is_numeric, "");
        words(self) == words(&Self::of(project, failure)) && self.may_be(project, failure)
    }

    /// Whether another input's failure is of its kind, and at its place.
    pub fn may_be(&self, project: &Project, failure: &Failure) -> bool {
        let now = Self::of(project, failure);
        let has_one_place =
            !matches!(failure.kind(), Kind::Timeout | Kind::OutOfMemory | Kind::StackOverflow);
        let is_there = match (&self.place, &now.place, &failure.location) {
            (Some(old), Some(new), Some(at)) if has_one_place => {
                let declares = |line: &String| line.contains(&format!("fn {}(", old.function));
                let is_in_place =
                    old.function == new.function || !source_of(project, at).iter().any(declares);
                !now.source.is_empty() && self.source == now.source && is_in_place
                    || old.function == new.function
                        && !source_of(project, at).contains(&self.source)
            }
            _ => true,
        };
        self.kind == now.kind && is_there
    }

    /// The record for these bytes among a folder's, if there is one.
    pub fn find(folder: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        let (file, mut sighting) = (path(folder, bytes), Self::default());
        let read = || read_record(&file, FIRST_LINE, |word, value| sighting.set(word, value));
        Ok(file.symlink_metadata().is_ok().then(read).transpose()?.map(|()| sighting))
    }

    /// Makes it the record for these bytes.
    pub fn write(&self, folder: &Path, bytes: &[u8]) -> Result<()> {
        disk::create_folder(&folder.join(FOLDER))?;
        atomic::replace_text(&path(folder, bytes), &format!("{FIRST_LINE}\n{self}"))
    }

    /// Takes in a line of a record.
    pub(super) fn set(&mut self, word: &str, value: &str) -> Result<(), String> {
        match word {
            "failure" => {
                let (kind, message) = value.split_once(':').unwrap_or((value, ""));
                (self.kind, self.message) = (kind.to_owned(), message.trim().to_owned());
            }
            "place" => {
                let place = self.place.get_or_insert_default();
                let numbers = |[column, line, file]: [&str; 3]| {
                    Some((file.to_owned(), line.parse().ok()?, column.parse().ok()?))
                };
                let parts = Vec::from_iter(value.rsplitn(3, ':')).try_into().ok();
                (place.file, place.line, place.column) =
                    parts.and_then(numbers).ok_or("write the place as FILE:LINE:COLUMN")?;
            }
            "function" => value.clone_into(&mut self.place.get_or_insert_default().function),
            "source" => value.clone_into(&mut self.source),
            _ => return Err("this release does not know that line".to_owned()),
        }
        Ok(())
    }
}

impl fmt::Display for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines = [
            ("failure", format!("{}: {}", self.kind, self.message)),
            ("place", self.place.as_ref().map(Frame::place).unwrap_or_default()),
            ("function", self.place.as_ref().map(|it| it.function.clone()).unwrap_or_default()),
            ("source", self.source.clone()),
        ];
        let mut lines = lines.iter().filter(|(_, value)| !value.is_empty());
        lines.try_for_each(|(word, value)| writeln!(f, "{word} {}", value.trim_end()))
    }
}

/// Where the record for these bytes is, if there is one.
pub fn path(folder: &Path, bytes: &[u8]) -> PathBuf {
    folder.join(FOLDER).join(steps::record_name(bytes))
}
