//! The counts of source files, and their sums.

use super::lines::Line;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The coverage of one source file.
#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    pub package: String,
    /// The lines that hold code, by number.
    pub lines: BTreeMap<usize, Line>,
    /// In the order of the source.
    pub functions: Vec<Function>,
}

/// A function or closure, with all instances of a generic one taken together.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub line: usize,
    pub calls: u64,
}

impl File {
    /// Takes in the counts that another binary gave.
    pub(super) fn add(&mut self, other: Self) {
        for (number, theirs) in other.lines {
            let line = self.lines.entry(number).or_insert(Line { count: 0, has_gap: true });
            *line =
                Line { count: line.count + theirs.count, has_gap: line.has_gap && theirs.has_gap };
        }
        for theirs in other.functions {
            let mut alike = self.functions.iter_mut().filter(|it| it.line == theirs.line);
            match alike.find(|it| it.name.ends_with('}') == theirs.name.ends_with('}')) {
                Some(own) => own.calls += theirs.calls,
                None => self.functions.push(theirs),
            }
        }
        self.functions.sort_by_key(|function| function.line);
    }
}

/// How many things of one kind were run.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Share {
    pub covered: usize,
    pub total: usize,
}

impl Share {
    fn of(counts: impl Iterator<Item = u64>) -> Self {
        counts.fold(Self::default(), |Self { covered, total }, count| Self {
            covered: covered + usize::from(count > 0),
            total: total + 1,
        })
    }

    /// That of the lines of these files.
    pub fn lines(files: &[File]) -> Self {
        Self::of(files.iter().flat_map(|file| file.lines.values()).map(|line| line.count))
    }

    /// That of their functions.
    pub fn functions(files: &[File]) -> Self {
        Self::of(files.iter().flat_map(|file| &file.functions).map(|function| function.calls))
    }

    /// Rounded down, so that only all is 100%.
    pub fn percent(self) -> String {
        format!("{:.1}%", (1000 * self.covered / self.total.max(1)) as f64 / 10.0)
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(&format!("{}/{}", self.covered, self.total))
    }
}
