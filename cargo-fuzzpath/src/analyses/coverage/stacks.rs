//! Where the runs that failed were when they died.

use super::lines::Position;
use crate::base::disk;
use crate::common::failure::Failure;
use crate::project::sources::lead_up;
use crate::project::Project;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// Their frames.
pub struct Stacks {
    /// For each file, the place of each frame, and the statements that lead up to those.
    files: BTreeMap<PathBuf, [Vec<Position>; 2]>,
    /// How many failures have no frames, and may have been in any function.
    unknown: usize,
}

impl Stacks {
    /// Those of a project's targets.
    pub fn of(project: &Project, failures: &[Failure]) -> Self {
        let mut frames = BTreeMap::<&str, Vec<Position>>::new();
        for frame in failures.iter().flat_map(|it| &it.frames) {
            frames
                .entry(&frame.file)
                .or_default()
                .push((frame.line as usize, frame.column as usize));
        }
        let files = frames.into_iter().map(|(file, places): (&str, Vec<Position>)| {
            let (file, mut distinct) = (project.source_file(file.as_ref()), places.clone());
            distinct.sort_unstable();
            distinct.dedup();
            let earlier = lead_up::to(&disk::read_text(&file).unwrap_or_default(), &distinct);
            (file, [places, [distinct, earlier].concat()])
        });
        Self {
            files: files.collect(),
            unknown: failures.iter().filter(|it| it.frames.is_empty()).count(),
        }
    }

    /// How many calls of the function on these lines may never have returned.
    pub fn open_calls(&self, file: &Path, lines: RangeInclusive<usize>) -> usize {
        let frames = self.files.get(file).into_iter().flat_map(|it| &it[0]);
        self.unknown + frames.filter(|at| lines.contains(&at.0)).count()
    }

    /// The places in a file that runs are known to have come to.
    pub fn passed(&self, file: &Path) -> &[Position] {
        self.files.get(file).map_or(&[], |it| &it[1])
    }
}
