//! Which lines of the user's crates a set of inputs runs.

pub mod lcov;
mod lines;
mod owners;
pub mod page;
mod profile;
pub mod table;

use crate::base::log;
use crate::launch::Launcher;
use anyhow::Result;
use lines::Line;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The coverage of one source file.
pub struct File {
    pub path: PathBuf,
    pub package: String,
    /// The lines that hold code, by number.
    pub lines: BTreeMap<usize, Line>,
    /// In the order of the source.
    pub functions: Vec<Function>,
}

/// A function or closure, with all instances of a generic one taken together.
pub struct Function {
    pub name: String,
    pub line: usize,
    pub calls: u64,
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

    pub fn lines(files: &[File]) -> Self {
        Self::of(files.iter().flat_map(|file| file.lines.values()).map(|line| line.count))
    }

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

/// Reads what a launcher's binary counted in `profile`. The files come sorted by package and path.
pub fn read(launcher: &Launcher, profile: &Path) -> Result<Vec<File>> {
    let owners = owners::of_sources(launcher);
    let mut files = Vec::new();
    for (path, counts) in profile::read(launcher, profile, |path| owners.contains_key(path))? {
        files.push(File {
            package: owners[&path].clone(),
            path,
            lines: lines::count(&counts.regions),
            functions: counts.functions.into_values().collect(),
        });
    }
    if files.is_empty() {
        log::warning("the target runs no function of your own crates, and the compiler does not count the body of `fuzz_target!`; check `exclude-from-coverage`, or move that code into a function");
    }
    files.sort_by(|a, b| (&a.package, &a.path).cmp(&(&b.package, &b.path)));
    Ok(files)
}
