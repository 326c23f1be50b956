//! The folder of the one binary that holds a crate's hunted targets.
//!
//! The first line of each file has a hash of the rest. A file whose hash is wrong has been edited,
//! and is neither replaced nor removed.

use super::layout::{Dropped, Layout};
use super::source::{self, Lines, MAIN};
use crate::base::{atomic, disk};
use crate::project::api::Library;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const FIRST_LINE: &str = "// `cargo fuzzpath hunt` writes this file anew, until you edit it.";

/// That folder.
pub struct Program {
    /// What cargo calls the binary.
    pub name: String,
    pub folder: PathBuf,
    /// The files as they were last to be written.
    files: BTreeMap<String, Lines>,
    /// Those that the user has edited.
    pub edited: Vec<PathBuf>,
}

/// It is the same after a formatter has been at work.
fn hash(code: &str) -> String {
    let (mut imports, rest): (Vec<&str>, Vec<&str>) = code
        .lines()
        .map(str::trim)
        .partition(|line| line.starts_with("use ") || line.starts_with("mod "));
    imports.sort_unstable();
    let letters = imports.iter().chain(&rest).flat_map(|line| line.chars());
    let plain = String::from_iter(letters.filter(|c| !c.is_whitespace() && !",{}".contains(*c)));
    disk::sha1(plain.as_bytes())[..12].to_owned()
}

fn is_edited(file: &Path) -> bool {
    let is_ours = |text: String| {
        let (first, rest) = text.split_once('\n').unwrap_or_default();
        first.trim_end().strip_prefix(FIRST_LINE).is_some_and(|own| own.trim() == hash(rest))
    };
    file.symlink_metadata().is_ok() && !disk::read_text(file).is_ok_and(is_ours)
}

impl Program {
    /// That for a library, in the fuzz package in `project`.
    pub fn of(project: &Path, library: &Library) -> Self {
        let (name, folder) =
            (format!("hunt-{}", library.package), project.join("hunt").join(&library.package));
        Self { name, folder, files: BTreeMap::new(), edited: Vec::new() }
    }

    /// The file that lists its targets.
    pub fn main(&self) -> PathBuf {
        self.folder.join(MAIN)
    }

    /// Brings the files up to date.
    pub fn write(&mut self, layout: &Layout) -> Result<()> {
        disk::create_folder(&self.folder)?;
        self.files = source::files(layout);
        let own: Vec<PathBuf>;
        (self.edited, own) = self.present().into_iter().partition(|file| is_edited(file));
        own.iter().filter(|file| !self.has(file)).try_for_each(|file| disk::remove(file))?;
        // A file that was only formatted stays so.
        self.replace(|old, new| old.lines().next() != new.lines().next()).map(drop)
    }

    /// Undoes any formatting, so that lines can be blamed. Returns whether there was any.
    pub fn restore_layout(&self) -> Result<bool> {
        self.replace(|old, new| old != new)
    }

    fn replace(&self, is_due: fn(&str, &str) -> bool) -> Result<bool> {
        let mut is_changed = false;
        for (file, lines) in self.files.iter().map(|(name, lines)| (self.folder.join(name), lines))
        {
            let code = String::from_iter(lines.iter().map(|(line, _)| format!("{line}\n")));
            let text = format!("{FIRST_LINE} {}\n{code}", hash(&code));
            if !self.edited.contains(&file)
                && is_due(&disk::read_text(&file).unwrap_or_default(), &text)
            {
                atomic::replace_text(&file, &text)?;
                is_changed = true;
            }
        }
        Ok(is_changed)
    }

    fn present(&self) -> Vec<PathBuf> {
        let all =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut all =
            Vec::from_iter(all.filter(|file| file.extension().is_some_and(|it| it == "rs")));
        all.sort();
        all
    }

    /// The contents of the files that the user has edited.
    pub fn edits(&self) -> Vec<Vec<u8>> {
        self.present().iter().filter(|file| is_edited(file)).flat_map(fs::read).collect()
    }

    /// Whether a file in its folder is part of it. The user's own list of targets may take in any.
    pub fn has(&self, file: &Path) -> bool {
        self.edited.contains(&self.main()) || self.files.keys().any(|name| file.ends_with(name))
    }

    /// Whether any of its code has this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.files.values().flatten().any(|(line, _)| line.contains(text))
    }

    /// The least part that is still there and whose loss would remove a line, if there is one.
    pub fn culprit(&self, file: &Path, line: usize, dropped: &Dropped) -> Option<String> {
        let name = file.file_name()?.to_str().filter(|_| disk::is_within(file, &self.folder))?;
        match self.edited.iter().any(|it| it.ends_with(name)) {
            true => Some(format!("mod {}", name.strip_suffix(".rs")?))
                .filter(|key| name != MAIN && !dropped.contains_key(key)),
            false => self
                .files
                .get(name)?
                .get(line.checked_sub(2)?)?
                .1
                .iter()
                .find(|key| !dropped.contains_key(*key))
                .cloned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::hash;

    #[test]
    fn a_formatter_keeps_the_hash_and_an_edit_changes_it() {
        let code = "use b::B;\nuse a::A;\nfn f() { g(1, 2) }\n";
        assert_eq!(hash(code), hash("use a::A;\r\nuse b::B;\n\nfn f() {\n\tg(\n1,\n2,\n)\n}"));
        assert_ne!(hash(code), hash(&code.replace('2', "3")));
        assert_ne!(hash(code), hash(&format!("{code}// Mine.")));
    }
}
