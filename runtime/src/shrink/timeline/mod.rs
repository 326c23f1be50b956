//! Shrinks a timeline by slicing, by its structure, and by rewinding.
//!
//! Each pass lists candidates, boldest first, and [`Shrinker::attempt`] keeps the first that fails
//! and is simpler. What it keeps is the run's own program, so skipped steps drop out.

mod arguments;
mod rewind;
mod slice;
mod structure;

use super::subject::{Halt, Step as Outcome};
use super::value::fingerprint;
use super::Shrunk;
use crate::engine::rng::Rng;
use crate::timeline::format::Tag;
use crate::timeline::{encode, Program, Step};
use std::collections::{BTreeMap, BTreeSet};

/// How many candidates, and how many bytes of them, are handed over at once.
const BATCH: (usize, usize) = (128, 1 << 18);

/// What the shrinker needs from the program under test.
pub trait Target: super::Target {
    /// Runs the inputs in order, up to the first that gives the failure being minimized.
    fn first_failing(&mut self, inputs: &[Vec<u8>]) -> Option<(usize, Program)>;
}

/// What one method did.
#[derive(Default)]
pub struct Tally {
    /// The steps that it removed, counted by name.
    pub removed: BTreeMap<String, usize>,
    /// The steps that it drew in their place.
    pub added: usize,
    /// How many steps it changed the arguments of.
    pub simplified: usize,
    changed: BTreeSet<(u32, u32)>,
}

/// What became of a timeline's steps.
#[derive(Default)]
pub struct Summary {
    pub from_steps: usize,
    pub to_steps: usize,
    /// Those that followed the failure or were skipped. Dropping them is part of slicing.
    pub unrun: usize,
    pub slicing: Tally,
    pub structure: Tally,
    pub rewinding: Tally,
}

/// Minimizes a timeline of `from_steps` steps, of which `program` is a failing run.
pub fn shrink(target: &mut dyn Target, program: Program, from_steps: usize) -> (Shrunk, Summary) {
    let unrun = from_steps.saturating_sub(program.steps.len());
    let mut summary = Summary { from_steps, unrun, ..Summary::default() };
    let mut shrinker = Shrinker { target, best: program, tried: BTreeSet::new(), rng: Rng::new(1) };
    let finished = shrinker.run(&mut summary).is_ok();
    summary.to_steps = shrinker.best.steps.len();
    (Shrunk { input: encode(&shrinker.best.steps), finished }, summary)
}

struct Shrinker<'a> {
    target: &'a mut dyn Target,
    best: Program,
    tried: BTreeSet<u64>,
    rng: Rng,
}

/// A list of timelines to try.
type Candidates<'a> = &'a mut dyn Iterator<Item = Vec<Step>>;

impl Shrinker<'_> {
    fn run(&mut self, summary: &mut Summary) -> Outcome {
        loop {
            self.credit(&mut summary.slicing, slice::slice)?;
            while self.credit(&mut summary.structure, structure::shrink)? {}
            if !self.credit(&mut summary.rewinding, rewind::rewind)? {
                return Ok(());
            }
        }
    }

    /// Applies a method, counts what it did, and tells whether it did anything.
    fn credit(&mut self, tally: &mut Tally, method: fn(&mut Self) -> Outcome) -> Outcome<bool> {
        let before = self.best.clone();
        let outcome = method(self);
        let key = |step: &Step| (step.kind, step.label);
        let mut after: BTreeMap<_, _> = self.best.steps.iter().map(|it| (key(it), it)).collect();
        for (step, line) in before.steps.iter().zip(&before.lines) {
            match after.remove(&key(step)) {
                None => *tally.removed.entry(line.name.clone()).or_default() += 1,
                Some(now) if now != step => _ = tally.changed.insert(key(step)),
                Some(_) => {}
            }
        }
        tally.added += after.len();
        tally.simplified = tally.changed.len();
        if self.best.steps != before.steps {
            self.target.improved(&encode(&self.best.steps));
        }
        outcome.map(|()| self.best.steps != before.steps)
    }

    /// Keeps the first candidate that fails and is simpler, and gives its place in the list.
    fn attempt(&mut self, candidates: Candidates) -> Outcome<Option<usize>> {
        let best = complexity(&self.best);
        let found = self.find(candidates, &|program| complexity(program) < best)?;
        Ok(found.map(|(place, program)| {
            self.best = program;
            place
        }))
    }

    /// The first candidate that fails with a program that `is_wanted`, and its place in the list.
    fn find(
        &mut self,
        candidates: Candidates,
        is_wanted: &dyn Fn(&Program) -> bool,
    ) -> Outcome<Option<(usize, Program)>> {
        self.tried.insert(fingerprint(&encode(&self.best.steps)));
        let mut candidates = candidates.enumerate().fuse();
        let (mut places, mut inputs) = (Vec::new(), Vec::new());
        // The first often fails, and then the rest would have been made for nothing.
        let mut most = 8;
        loop {
            let mut bytes = 0;
            while inputs.len() < most && bytes < BATCH.1 {
                let Some((place, steps)) = candidates.next() else { break };
                let input = encode(&steps);
                if !self.tried.contains(&fingerprint(&input)) {
                    bytes += input.len();
                    places.push(place);
                    inputs.push(input);
                }
            }
            most = BATCH.0;
            if inputs.is_empty() {
                return Ok(None);
            }
            let found = self.target.first_failing(&inputs);
            let ran = found.as_ref().map_or(inputs.len(), |(index, _)| index + 1);
            self.tried.extend(inputs.drain(..ran).map(|input| fingerprint(&input)));
            match (found, places.drain(..ran).next_back()) {
                (Some((_, program)), Some(place)) if is_wanted(&program) => {
                    return Ok(Some((place, program)))
                }
                _ if self.target.should_stop() => return Err(Halt::Stopped),
                _ => {}
            }
        }
    }
}

/// The steps for whose indices `keeps` holds.
fn only(steps: &[Step], keeps: &dyn Fn(usize) -> bool) -> Vec<Step> {
    (0..steps.len()).filter(|&index| keeps(index)).map(|index| steps[index].clone()).collect()
}

/// Orders programs: by their steps, then by the arguments that are not the simplest, and then by
/// each argument's size.
fn complexity(program: &Program) -> (usize, usize, Vec<Vec<u8>>) {
    let (mut sizes, mut unusual) = (Vec::new(), 0);
    for (step, line) in program.steps.iter().zip(&program.lines) {
        for (argument, (text, distance)) in step.arguments.iter().zip(&line.arguments) {
            unusual += usize::from(!arguments::is_simplest(argument, *distance));
            let mut size = distance.to_be_bytes().to_vec();
            if argument.tag == Tag::Bytes {
                // The digits come first, so that -1 is simpler than a number with smaller bytes.
                let digits: Vec<u8> = text.bytes().filter(u8::is_ascii_digit).collect();
                for part in [digits, argument.value.iter().rev().copied().collect()] {
                    size.extend(part.len().to_be_bytes());
                    size.extend(part);
                }
            }
            sizes.push(size);
        }
    }
    (program.steps.len(), unusual, sizes)
}
