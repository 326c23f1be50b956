//! A binary's edges, comparisons and calls by their places in the sources, with what a corpus did at each.

use super::tally::{Comparison, Tally};
use crate::compile::{calls, DebugInfo, Place};
use crate::launch::Launcher;
use crate::project::sources::flow::Stretch;
use crate::project::Target;
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What the binary does at a [`Point`].
pub enum Act {
    Edge {
        inputs: u64,
    },
    /// It `is_own` unless it was inlined from `std`.
    Compare {
        comparison: Comparison,
        is_own: bool,
    },
    /// No `inputs` are known to have made it unless it is the only call that could have entered that function.
    Call {
        function: usize,
        inputs: u64,
    },
}

/// One instruction.
pub struct Point {
    pub act: Act,
    /// Innermost first.
    pub places: Vec<Place>,
}

impl Point {
    /// How many inputs are known to have come here.
    pub fn inputs(&self) -> u64 {
        match &self.act {
            Act::Edge { inputs } | Act::Call { inputs, .. } => *inputs,
            Act::Compare { comparison, .. } => comparison.inputs,
        }
    }
}

/// Those of one binary.
pub struct Code<'a> {
    pub target: Target<'a>,
    /// How many inputs passed.
    pub inputs: u64,
    /// The sources, each with whether its blockers are of interest.
    pub(super) files: Vec<(PathBuf, bool)>,
    pub(super) points: Vec<Point>,
    /// The points of each function, and how many inputs entered it.
    functions: Vec<(Vec<usize>, u64)>,
    /// Every place of every point, in order.
    index: Vec<(Place, usize)>,
}

impl<'a> Code<'a> {
    /// Has targets that share a binary each run some files and folders. There must be one.
    pub fn run_by(runs: &[(&Launcher<'a>, &[PathBuf])]) -> Result<Self> {
        let (mut tally, launcher) = (Tally::default(), runs[0].0);
        runs.iter().try_for_each(|(launcher, paths)| tally.add(launcher, paths))?;
        let bytes = std::fs::read(launcher.binary().path())?;
        let mut info = DebugInfo::of(&bytes)?;
        let all = info.functions();
        let edges = tally.edges.into_iter().map(|(at, inputs)| (at, Act::Edge { inputs }));
        let compares = tally
            .comparisons
            .into_iter()
            .map(|(at, comparison)| (at, Act::Compare { comparison, is_own: false }));
        // Nobody needs to be told that errors were never printed, or that values were never dropped.
        let is_chore = |function: usize| {
            ["3fmt", "drop_in_place"].iter().any(|it| all[function].symbol.contains(it))
        };
        let calls = calls::among(&all, &info).into_iter().flatten().filter(|it| !is_chore(it.1));

        let (mut points, mut index) = (Vec::new(), Vec::new());
        let mut functions = vec![(Vec::new(), 0); all.len()];
        for (address, mut act) in edges
            .chain(compares)
            .chain(calls.map(|(at, function)| (at, Act::Call { function, inputs: 0 })))
        {
            let function = all.partition_point(|it| it.addresses.end <= address);
            if all.get(function).is_some_and(|it| it.addresses.contains(&address)) {
                let places = info.places(address)?;
                if let Act::Compare { is_own, .. } = &mut act {
                    *is_own = places.first().is_some_and(Option::is_some);
                }
                let point = Point { act, places: places.into_iter().flatten().collect() };
                index.extend(point.places.iter().map(|&place| (place, points.len())));
                functions[function].0.push(points.len());
                functions[function].1 = point.inputs().max(functions[function].1);
                points.push(point);
            }
        }
        index.sort_unstable();
        credit_lone_calls(&mut points, &functions);
        let (target, files) = (launcher.target(), of_interest(launcher, info.files));
        Ok(Self { target, inputs: tally.inputs, files, points, functions, index })
    }

    /// The points of a stretch of a file, with those of all that was inlined there.
    pub(super) fn within(
        &self,
        file: usize,
        code: &Stretch,
    ) -> impl DoubleEndedIterator<Item = usize> + '_ {
        let at =
            |(line, column)| self.index.partition_point(|it| it.0 < Place { file, line, column });
        self.index[at(code.start)..at(code.end).max(at(code.start))].iter().map(|it| it.1)
    }

    /// Whether an input is known to have run any of it.
    pub(super) fn has_run(&self, file: &Path, code: &Stretch) -> bool {
        let file = self.files.iter().position(|it| it.0 == file);
        file.is_some_and(|file| {
            self.within(file, code).any(|point| self.points[point].inputs() > 0)
        })
    }

    /// These points, and those of the functions that they lead to through others which `were_entered` or not.
    pub(super) fn with_callees(
        &self,
        points: impl Iterator<Item = usize>,
        were_entered: bool,
    ) -> BTreeSet<usize> {
        let (mut waiting, mut all, mut called) =
            (Vec::from_iter(points), BTreeSet::new(), BTreeSet::new());
        while let Some(point) = waiting.pop() {
            all.insert(point);
            if let Act::Call { function, .. } = self.points[point].act {
                if (self.functions[function].1 > 0) == were_entered && called.insert(function) {
                    waiting.extend(&self.functions[function].0);
                }
            }
        }
        all
    }
}

fn credit_lone_calls(points: &mut [Point], functions: &[(Vec<usize>, u64)]) {
    let mut calls = vec![Vec::new(); functions.len()];
    for &point in functions.iter().filter(|it| it.1 > 0).flat_map(|it| &it.0) {
        if let Act::Call { function, .. } = points[point].act {
            calls[function].push(point);
        }
    }
    for (function, calls) in calls.iter().enumerate() {
        if let [only] = calls[..] {
            points[only].act = Act::Call { function, inputs: functions[function].1 };
        }
    }
}

/// The user's own sources. If the target is all that there is of those, it is there to test its dependencies.
fn of_interest(launcher: &Launcher, files: Vec<PathBuf>) -> Vec<(PathBuf, bool)> {
    let (binary, project) = (launcher.binary(), launcher.target().project);
    let own = BTreeSet::from_iter(binary.own_sources().filter_map(|it| it.canonicalize().ok()));
    let (drivers, folder) = (binary.drivers(), project.folder.canonicalize().unwrap_or_default());
    let has_crates = own.iter().any(|it| !it.starts_with(&folder));
    let is_wanted = |file: &PathBuf| {
        own.contains(file)
            || !has_crates
                && !file.starts_with(&folder)
                && !drivers.iter().any(|it| file.starts_with(it))
    };
    files.into_iter().map(|file| (file.clone(), is_wanted(&file))).collect()
}
