//! Which of the lines that have changed some inputs reach.

use super::files::File;
use crate::analyses::inputs::files_in;
use crate::base::disk;
use crate::project::revision::Changes;
use crate::project::Target;
use std::path::{Path, PathBuf};

/// The folders and files of a crate that no target could call.
const NO_LIBRARY: [&str; 6] = ["tests", "benches", "examples", "bin", "main.rs", "build.rs"];

/// That, for the lines that hold code.
#[derive(Default)]
pub struct Reach {
    pub reached: usize,
    /// The stretches that no input reached: a file, and some of its lines with no reached code between them.
    pub missed: Vec<(PathBuf, Vec<usize>)>,
    /// The changed files of Rust that are part of no target.
    pub outside: Vec<PathBuf>,
}

/// Some inputs of a target, and its stored failures, which reach lines too.
pub fn with_failures(target: Target, inputs: Vec<PathBuf>) -> Vec<PathBuf> {
    let shelves =
        [target.artifacts(), target.preconditions(), target.regressions(), target.known()];
    let failures =
        shelves.iter().filter(|it| !inputs.iter().any(|named| disk::is_within(it, named)));
    [Vec::from_iter(failures.flat_map(|it| files_in(it))), inputs].concat()
}

impl Reach {
    /// By the counts of some `files`. `is_linked` tells whether any other source is part of a target.
    pub fn of(
        changes: &Changes,
        files: &[File],
        root: &Path,
        is_linked: &dyn Fn(&Path) -> bool,
    ) -> Self {
        let mut reach = Self::default();
        for (path, change) in changes {
            let Some(file) = files.iter().find(|it| it.path == *path) else {
                let is_library = path
                    .strip_prefix(root)
                    .unwrap_or(path)
                    .iter()
                    .all(|part| NO_LIBRARY.iter().all(|it| part != *it));
                let is_rust =
                    path.extension().is_some_and(|it| it == "rs") && !change.lines.is_empty();
                reach
                    .outside
                    .extend((is_rust && is_library && !is_linked(path)).then(|| path.clone()));
                continue;
            };
            let source = disk::read_text(path).unwrap_or_default();
            // A closing brace stands for an `else` that nobody wrote.
            let has_words =
                |text: &str| text.contains(char::is_alphanumeric) && text.trim() != "} else {";
            let lines = (1..).zip(source.lines()).filter(|it| has_words(it.1));
            let lines =
                lines.filter_map(|(number, _)| Some((number, file.lines.get(&number)?.count > 0)));
            let lines = Vec::from_iter(lines.map(|(number, is_reached)| {
                (number, change.lines.contains(&(number as u32)).then_some(is_reached))
            }));
            for alike in lines.chunk_by(|a, b| a.1 == b.1) {
                match alike[0].1 {
                    Some(true) => reach.reached += alike.len(),
                    Some(false) => {
                        reach.missed.push((path.clone(), alike.iter().map(|it| it.0).collect()))
                    }
                    None => {}
                }
            }
        }
        reach
    }

    /// How many changed lines hold code.
    pub fn total(&self) -> usize {
        self.reached + self.missed.iter().map(|it| it.1.len()).sum::<usize>()
    }
}
