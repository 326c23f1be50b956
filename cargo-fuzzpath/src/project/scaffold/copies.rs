//! Updates a folder of files that this tool copied, and loses none of the user's edits to them.
//!
//! `.copied` in the folder has the hash of each file as it was written, which tells an edit from a
//! file of an earlier release.

use crate::base::{atomic, disk, lines, text};
use anyhow::{bail, Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

const RECORD: &str = ".copied";
const FIRST_LINE: &str = "fuzzpath copy 1";
/// What the record would say in a copy that has none.
const EARLIEST: &str = include_str!("../../../embedded/templates/earlier/harness-hashes");

/// One file of the copy, as this release has it.
pub struct Original<'a> {
    /// Its path in the folder.
    pub name: String,
    pub text: &'a str,
    /// Whether it has to be just so for the tool to work.
    pub is_fixed: bool,
}

/// What an update did.
#[derive(Default)]
pub struct Update {
    pub is_changed: bool,
    /// The edited files that needed no update, and stay as they are.
    pub left: Vec<PathBuf>,
    /// Where the edited files that did need one are now.
    pub set_aside: Vec<PathBuf>,
}

/// Writes the files that are out of date, and no others, so that cargo rebuilds nothing in vain.
pub fn update(folder: &Path, originals: &[Original]) -> Result<Update> {
    let file = folder.join(RECORD);
    let old = if file.exists() { disk::read_text(&file)? } else { EARLIEST.to_owned() };
    if old.lines().next().map(str::trim_end) != Some(FIRST_LINE) {
        bail!(
            "{} is no record that this release knows\nUpdate cargo-fuzzpath, or delete that file.",
            text::path(&file)
        );
    }
    let (mut record, mut update) = (format!("{FIRST_LINE}\n"), Update::default());
    for Original { name, text, is_fixed } in originals {
        let line = |text: &str| format!("{} {name}", disk::sha1(text.as_bytes()));
        let was_written = |text: &str| old.lines().any(|old| old.trim_end() == line(text));
        record += &(line(text) + "\n");
        let path = folder.join(name);
        if path.exists() {
            let bytes = fs::read(&path);
            let bytes = bytes.with_context(|| format!("cannot read {}", text::path(&path)))?;
            match lines::plain(&String::from_utf8_lossy(&bytes)) {
                now if now == *text => continue,
                now if was_written(&now) => {}
                _ if was_written(text) && !is_fixed => {
                    update.left.push(path);
                    continue;
                }
                _ => update.set_aside.push(set_aside(&path, &bytes)?),
            }
        }
        disk::create_folder(&path.with_file_name(""))?;
        atomic::replace_text(&path, text)?;
        update.is_changed = true;
    }
    atomic::replace_text(&file, &record).map(|()| update)
}

fn set_aside(file: &Path, bytes: &[u8]) -> Result<PathBuf> {
    let mut copy = file.to_owned();
    copy.as_mut_os_string().push(".edited");
    while copy.exists() {
        copy.as_mut_os_string().push("~");
    }
    atomic::replace(&copy, bytes).map(|()| copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_stays_in_place_until_its_file_has_to_change_and_is_then_set_aside() {
        let folder = tempfile::tempdir().unwrap();
        let (folder, file) = (folder.path(), folder.path().join("lib.rs"));
        let to = |text| {
            update(folder, &[Original { name: "lib.rs".into(), text, is_fixed: false }]).unwrap()
        };
        let read = |file: &Path| fs::read_to_string(file).unwrap();
        to("one\n");
        fs::write(&file, "one\r\n").unwrap();
        assert!(to("two\n").set_aside.is_empty());
        assert_eq!(read(&file), "two\r\n");

        for (old, edit, new) in [("two\n", "mine", "three\n"), ("three\n", "more", "four\n")] {
            fs::write(&file, edit).unwrap();
            assert_eq!((to(old).left, read(&file)), (vec![file.clone()], edit.into()));
            assert_eq!((read(&to(new).set_aside[0]), read(&file)), (edit.into(), new.into()));
        }
        assert_eq!(read(&folder.join("lib.rs.edited")), "mine");
    }
}
