//! The lines of the sources that differ from a revision's, whether they are committed or not.

use super::git::{Repository, Revision};
use crate::base::lines;
use anyhow::Result;
use similar::{capture_diff_slices, Algorithm, DiffTag};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The extensions of the files whose code may guide a search.
const SOURCES: [&str; 6] = ["rs", "c", "h", "cc", "cpp", "hpp"];

/// The files that differ, by their canonical paths.
pub type Changes = BTreeMap<PathBuf, Change>;

/// How one file differs. Lines count from 1.
#[derive(Debug, Default, PartialEq)]
pub struct Change {
    /// Those that are new or edited, apart from their indentation.
    pub lines: BTreeSet<u32>,
    /// Those on either side of lines that are gone.
    pub seams: BTreeSet<u32>,
}

impl Change {
    fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines().map(str::trim)));
        let mut change = Self::default();
        let is_code = |line: &&str| !line.is_empty() && !line.starts_with("//");
        for (tag, gone, range) in
            capture_diff_slices(Algorithm::Patience, &old, &new).iter().map(|it| it.as_tag_tuple())
        {
            let added = Vec::from_iter(range.clone().filter(|&at| is_code(&new[at])));
            if tag != DiffTag::Equal {
                if added.is_empty() && old[gone].iter().any(is_code) {
                    change.seams.extend([range.start as u32, range.end as u32 + 1]);
                }
                change.lines.extend(added.into_iter().map(|at| at as u32 + 1));
            }
        }
        change
    }
}

fn is_source(file: &Path) -> bool {
    file.extension().is_some_and(|own| SOURCES.iter().any(|it| own == *it))
}

fn text(bytes: &[u8]) -> String {
    lines::plain(&String::from_utf8_lossy(bytes))
}

/// What git would call these contents. Where it calls them otherwise, they are only compared in vain.
fn id_of(bytes: &[u8]) -> String {
    crate::base::disk::sha1(&[format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat())
}

/// A revision, and how the checkout differs from it.
pub struct Since {
    pub revision: Revision,
    pub changes: Changes,
}

impl Since {
    /// That of this name, in the repository around a folder.
    pub fn find(name: &str, here: &Path) -> Result<Self> {
        let (revision, mut changes) = (Revision::find(name, here)?, Changes::new());
        revision.repositories.iter().try_for_each(|it| it.add_changes(&mut changes))?;
        changes.retain(|_, change| *change != Change::default());
        Ok(Self { revision, changes })
    }
}

impl Repository {
    fn add_changes(&self, all: &mut Changes) -> Result<()> {
        let gone = self.blobs.iter().filter(|(file, _)| is_source(file) && !file.exists());
        let gone: Vec<String> =
            gone.map(|(_, id)| Ok(text(&self.blob(id)?))).collect::<Result<_>>()?;
        for file in self.files()?.into_iter().filter(|file| is_source(file) && !file.is_symlink()) {
            let Ok(bytes) = fs::read(&file) else { continue };
            let change = match self.blobs.get(&file) {
                Some(id) if *id == id_of(&bytes) => continue,
                Some(id) => Change::between(&text(&self.blob(id)?), &text(&bytes)),
                None => since_moving(&gone, &text(&bytes)),
            };
            all.insert(file, change);
        }
        Ok(())
    }
}

/// A new file that shares most of its lines with one that is gone is that one, moved.
fn since_moving(gone: &[String], new: &str) -> Change {
    let own = BTreeSet::from_iter(new.lines().map(str::trim));
    let shared =
        |old: &&String| BTreeSet::from_iter(old.lines().map(str::trim)).intersection(&own).count();
    let origin = gone.iter().max_by_key(shared).filter(|old| 2 * shared(old) > own.len());
    Change::between(origin.map_or("", String::as_str), new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_count_and_indentation_and_comments_do_not() {
        let change = Change::between("a\nb\nc\nd\ne\n", "  a\n// why\nB\nc\ne\nf\n");
        assert_eq!(change, Change { lines: [3, 6].into(), seams: [4, 5].into() });
    }

    #[test]
    fn a_file_that_was_moved_differs_only_in_its_edits() {
        let gone = ["x\ny\n".to_owned(), "a\nb\nc\n".to_owned()];
        assert_eq!(since_moving(&gone, "a\nb\nc\nd\n").lines, [4].into());
        assert_eq!(since_moving(&gone, "a\nq\nr\n").lines, [1, 2, 3].into());
    }

    #[test]
    fn code_that_becomes_a_comment_is_gone_and_a_comment_is_no_change() {
        let change = Change::between("a\nb\nc\n// d\n", "a\n// b\n  c\n");
        assert_eq!(change, Change { lines: [].into(), seams: [1, 3].into() });
    }
}
