//! Picks the ways that no input took and that have the most code behind them, and finds the test before each.

use super::code::{Act, Code};
use super::remedy::Remedy;
use super::tally::{Comparison, Sides};
use crate::common::failure::Frame;
use crate::project::sources::flow::{says, Flow, Stretch, Test, Way};
use crate::project::Target;
use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::PathBuf;

/// Less than this is an error's path, or a detail.
const LEAST_EDGES: usize = 4;
/// A test must be reached by one input in so many.
const RAREST: u64 = 100;

/// A test that inputs reach and never pass.
pub struct Blocker<'a> {
    pub target: Target<'a>,
    pub location: Frame,
    /// How many inputs reached it, and how many there were.
    pub inputs: (u64, u64),
    /// The file and the lines that never ran, which are a caller's if the test only makes a function fail.
    pub behind: (PathBuf, RangeInclusive<u32>),
    /// Their edges, and those of the functions that only they would have called.
    pub edges: usize,
    pub comparison: Option<Comparison>,
    pub remedy: Remedy,
}

/// A binary's code with its sources, which are read as they are needed.
struct Map<'a, 'b> {
    code: &'b Code<'a>,
    flows: Vec<OnceCell<Flow>>,
}

/// A way that no input took.
struct Closed<'b> {
    file: usize,
    way: &'b Way,
    test: &'b Test,
    inputs: u64,
    edges: BTreeSet<usize>,
}

/// Up to `most`, the greatest first. A way that one binary's inputs take is no blocker in another.
pub fn find<'a>(binaries: &[Code<'a>], most: usize) -> Vec<Blocker<'a>> {
    let mut all = Vec::new();
    for code in binaries {
        let map = Map { code, flows: code.files.iter().map(|_| OnceCell::new()).collect() };
        let mut closed = Vec::from_iter((0..code.files.len()).flat_map(|file| map.closed_in(file)));
        closed.retain(|it| {
            !binaries.iter().any(|other| other.has_run(&code.files[it.file].0, &it.way.code))
        });
        closed.sort_by_key(|it| Reverse((it.edges.len(), it.inputs)));
        // Several ways may lead to the same function.
        let mut told = BTreeSet::<usize>::new();
        let is_news = |it: &&Closed| {
            let is_news = 2 * it.edges.difference(&told).count() > it.edges.len();
            told.extend(it.edges.iter().filter(|_| is_news));
            is_news
        };
        all.extend(closed.iter().filter(is_news).take(2 * most).map(|it| map.blocker(it)));
    }
    all.sort_by_key(|it| Reverse(it.edges));
    let mut places = BTreeSet::new();
    all.retain(|it| places.insert(it.location.clone()));
    all.truncate(most);
    all
}

impl<'a> Map<'a, '_> {
    fn flow(&self, file: usize) -> &Flow {
        self.flows[file].get_or_init(|| {
            Flow::of(&std::fs::read_to_string(&self.code.files[file].0).unwrap_or_default())
        })
    }

    /// How many inputs came to each point of a stretch that any came to.
    fn inputs(&self, file: usize, code: &Stretch) -> impl DoubleEndedIterator<Item = u64> + '_ {
        self.code.within(file, code).map(|it| self.code.points[it].inputs()).filter(|&it| it > 0)
    }

    fn closed_in(&self, file: usize) -> Vec<Closed<'_>> {
        let Code { files, points, .. } = self.code;
        if !files[file].1 || self.inputs(file, &((0, 0)..(u32::MAX, 0))).next().is_none() {
            return Vec::new();
        }
        let (flow, mut closed, mut end) = (self.flow(file), Vec::new(), (0, 0));
        for way in &flow.ways {
            if way.code.start < end || self.inputs(file, &way.code).next().is_some() {
                continue;
            }
            // A call leaves no point, so a run may have got further than its last one.
            let is_rest = way.guard.end == way.code.start;
            let test = way.test.map(|index| &flow.tests[index]);
            if is_rest && test.is_some_and(|test| self.lets_some_by(file, test, closed.last())) {
                continue;
            }
            end = way.code.end;
            let Some(test) = test else { continue };
            let mut edges = self.code.with_callees(self.code.within(file, &way.code), false);
            edges.retain(|&it| {
                matches!(points[it].act, Act::Edge { .. })
                    && points[it].places.iter().any(|at| files[at.file].1)
            });
            let at_test =
                test.subject.iter().chain([&test.code]).flat_map(|it| self.inputs(file, it)).max();
            // The test of a flag has no point of its own.
            let inputs = at_test
                .or_else(|| self.inputs(file, &((0, 0)..test.code.start)).next_back())
                .unwrap_or(0);
            if edges.len() >= LEAST_EDGES && inputs * RAREST >= self.code.inputs {
                closed.push(Closed { file, way, test, inputs, edges });
            }
        }
        closed
    }

    /// Whether a test is known not to turn every run away: its own block is closed, or its sides are equal at times.
    fn lets_some_by(&self, file: usize, test: &Test, last: Option<&Closed>) -> bool {
        let is_open = |it: &Comparison| it.nearest.gap() == 0 && it.varies != [false; 2];
        let is_equality = says(&test.words, &["==", "!=", "starts_with", "ends_with"]);
        test.words.first().is_some_and(|it| it == "if")
            && !says(&test.words, &["?"])
            && (last.is_some_and(|it| std::ptr::eq(it.test, test))
                || is_equality && self.comparison_in(file, test).is_some_and(is_open))
    }

    fn blocker(&self, closed: &Closed) -> Blocker<'a> {
        let &Closed { file, way, test, inputs, .. } = closed;
        let own = self.comparison_in(file, test).map(|it| (file, test, it));
        let found = own.or_else(|| self.unmet_demand(file, &way.guard));
        let (at, test) = found.map_or((file, test), |it| (it.0, it.1));
        let (comparison, (line, column)) = (found.map(|it| it.2), test.code.start);
        let inputs = (comparison.map_or(inputs, |it| it.inputs), self.code.inputs);
        let path = |file: usize| self.code.files[file].0.clone();
        Blocker {
            target: self.code.target,
            location: Frame {
                function: String::new(),
                file: path(at).to_string_lossy().into(),
                line,
                column,
            },
            inputs,
            behind: (path(file), way.code.start.0..=way.code.end.0),
            edges: closed.edges.len(),
            remedy: Remedy::of(test, comparison, inputs),
            comparison: comparison.cloned(),
        }
    }

    /// The comparison that a test itself makes. Of several, it is the last that was reached and never met.
    fn comparison_in(&self, file: usize, test: &Test) -> Option<&Comparison> {
        let stretches = Vec::from_iter(test.subject.iter().chain([&test.code]));
        let points = stretches
            .iter()
            .flat_map(|it| self.code.within(file, it))
            .map(|it| &self.code.points[it]);
        let comparisons = points.filter_map(|point| {
            let (Act::Compare { comparison, is_own }, at) = (&point.act, point.places[0]) else {
                return None;
            };
            let is_here =
                at.file == file && stretches.iter().any(|it| it.contains(&(at.line, at.column)));
            let is_written = test.subject.is_some()
                || says(&test.words, &["if", "while", "==", "!="]) && !says(&test.words, &["let"]);
            (is_here && is_written && is_meant(comparison, *is_own, test)).then_some(comparison)
        });
        comparisons.max_by_key(|it| {
            (it.nearest.gap() > 0, matches!(it.nearest, Sides::Texts(_)), Reverse(it.inputs))
        })
    }

    /// The equality that most inputs fail, in some code or in what it calls, with its file and its test.
    fn unmet_demand(&self, file: usize, guard: &Stretch) -> Option<(usize, &Test, &Comparison)> {
        let points = self.code.with_callees(self.code.within(file, guard), true);
        let demands = points.into_iter().map(|it| &self.code.points[it]).filter_map(|point| {
            let Act::Compare { comparison, is_own } = &point.act else { return None };
            let at = point.places.first().filter(|_| comparison.nearest.gap() > 0)?;
            let test = self.flow(at.file).test_at((at.line, at.column))?;
            let is_equality =
                says(&test.words, &["==", "!="]) || matches!(comparison.nearest, Sides::Texts(_));
            // Another copy of the same code may have met it.
            let is_it = |it: &Comparison| it.nearest.gap() > 0;
            (test.demands_equality
                && is_equality
                && is_meant(comparison, *is_own, test)
                && self.comparison_in(at.file, test).is_none_or(is_it))
            .then_some((at.file, test, comparison))
        });
        demands.max_by_key(|it| it.2.inputs)
    }
}

/// Whether a comparison is the one that the test spells, and no check within `std`.
fn is_meant(comparison: &Comparison, is_own: bool, test: &Test) -> bool {
    match comparison.nearest {
        Sides::Numbers([_, other]) if !is_own => {
            other > 0xff
                && other < i64::MAX as u64
                && comparison.varies[0]
                && says(&test.words, &["==", "!="])
        }
        _ => true,
    }
}
