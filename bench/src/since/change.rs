//! The crates in bench/since, and the changes that plant faults in them.

use crate::files;
use crate::suite::Project;
use anyhow::{ensure, Context, Result};
use serde_json::Value;
use std::path::Path;

const SUBJECTS: [Subject; 4] = [
    Subject { name: "chrono", version: "0.4.41", runs: 2_000_000 },
    Subject { name: "regex-syntax", version: "0.8.5", runs: 300_000 },
    Subject { name: "textwrap", version: "0.16.2", runs: 300_000 },
    Subject { name: "url", version: "2.5.2", runs: 500_000 },
];

/// A published crate.
#[derive(Clone, Copy, Hash)]
pub struct Subject {
    pub name: &'static str,
    pub version: &'static str,
    /// The runs that grow each target's stored corpus.
    pub runs: u64,
}

impl Subject {
    pub fn fuzz_package(&self) -> Project {
        let source = files::repository().join("bench/since").join(self.name);
        Project { name: self.name.into(), source }
    }
}

/// Lines to insert in a crate, read from `changes/NAME.txt` beside its targets.
#[derive(Hash)]
pub struct Change {
    pub name: String,
    pub subject: Subject,
    /// The target that is meant to find the fault. Others may find it too.
    pub target: String,
    pub file: String,
    /// The number that the first inserted line gets.
    line: usize,
    text: String,
}

pub fn all() -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for subject in SUBJECTS {
        for path in files::list(&subject.fuzz_package().source.join("changes"))? {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let change = Change::parse(subject, &name, &String::from_utf8(files::read(&path)?)?);
            changes.push(change.with_context(|| format!("{} is malformed", path.display()))?);
        }
    }
    changes.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(changes)
}

impl Change {
    /// The fields `target`, `file` and `line`, an empty line, and the lines to insert.
    fn parse(subject: Subject, name: &str, contents: &str) -> Option<Self> {
        let (head, text) = contents.split_once("\n\n")?;
        let field = |key| head.lines().find_map(|it| it.strip_prefix(key)?.strip_prefix(": "));
        Some(Self {
            name: format!("{}-{name}", subject.name),
            subject,
            target: field("target")?.into(),
            file: field("file")?.into(),
            line: field("line")?.parse().ok()?,
            text: text.into(),
        })
    }

    pub fn answers_to(&self, name: &str) -> bool {
        name == self.name || name == self.subject.name
    }

    pub fn apply(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.file);
        let old = String::from_utf8(files::read(&path)?)?;
        let mut lines = Vec::from_iter(old.split_inclusive('\n'));
        ensure!((1..=lines.len()).contains(&self.line), "{} has no line {}", self.file, self.line);
        lines.insert(self.line - 1, &self.text);
        files::refresh(&path, lines.concat().as_bytes())
    }

    /// Whether an object from `--json` is a failure in the inserted lines.
    pub fn explains(&self, object: &Value) -> bool {
        let (file, line) = (&object["location"]["file"], &object["location"]["line"]);
        let planted = self.line..self.line + self.text.lines().count();
        object["type"] == "failure"
            && file.as_str().is_some_and(|it| Path::new(it).ends_with(&self.file))
            && line.as_u64().is_some_and(|it| planted.contains(&(it as usize)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn every_change_names_a_target_of_its_crate() {
        for change in all().unwrap() {
            let targets = change.subject.fuzz_package().target_names().unwrap();
            assert!(targets.contains(&change.target), "{}", change.name);
        }
    }

    #[test]
    fn a_change_explains_failures_in_the_lines_that_it_inserts_and_no_others() {
        let contents = "target: parse\nfile: lib.rs\nline: 2\n\nb\nc\n";
        let change = Change::parse(SUBJECTS[0], "letters", contents).unwrap();
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("lib.rs");
        files::refresh(&path, b"a\nd\n").unwrap();
        change.apply(root.path()).unwrap();
        assert_eq!(files::read(&path).unwrap(), b"a\nb\nc\nd\n");

        let at = |line| json!({"type": "failure", "location": {"file": path, "line": line}});
        assert_eq!([1, 2, 3, 4].map(|line| change.explains(&at(line))), [false, true, true, false]);
    }
}
