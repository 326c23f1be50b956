//! Shrinks a timeline by slicing, by its structure, and by rewinding.
//!
//! Each pass lists candidates, boldest first, and [`StepShrinker::attempt`] keeps the first that fails
//! and is simpler. What it keeps is the run's own program, so skipped steps drop out.

mod arguments;
mod faults;
mod rewind;
mod slice;
mod structure;
mod values;
mod wander;

use super::subject::{Interruption, PassResult};
use super::Shrunk;
use crate::base::hash::{digest, Seen};
use crate::base::rng::Rng;
use crate::base::sorted::SortedMap;
use crate::common::events::{Changes, Shrinking};
use crate::input::steps::format::Tag;
use crate::input::steps::{encode, Argument, Program, Step};

/// How many candidates, and how many bytes of them, are handed over at once.
const BATCH: (usize, usize) = (128, 1 << 18);

/// What the shrinker needs from the program under test.
pub trait Oracle: super::Oracle {
    /// Runs the inputs in order, up to the first that gives the failure being minimized.
    fn first_failing(&mut self, inputs: &[Vec<u8>]) -> Option<(usize, Program)>;

    /// Whether steps take so long that fewer guesses are worth their time.
    fn is_slow(&self) -> bool;

    /// The Debug text of an argument's bytes, by the function that the harness reported for it.
    fn describe_value(&mut self, describer: u64, value: &[u8]) -> Option<String>;
}

/// What one method has done so far.
#[derive(Default)]
struct Credit {
    removed: SortedMap<String, u64>,
    added: usize,
    changed: Seen,
}

impl From<Credit> for Changes {
    fn from(Credit { removed, added, changed }: Credit) -> Self {
        let removed = removed.entries().to_vec();
        Self { removed, added: added as u64, simplified: changed.len() as u64 }
    }
}

/// Minimizes a timeline of `from_steps` steps, of which `program` is a failing run with its text. Later runs need none.
pub fn shrink(oracle: &mut dyn Oracle, program: Program, from_steps: usize) -> (Shrunk, Shrinking) {
    let (from_steps, unrun) =
        (from_steps as u64, from_steps.saturating_sub(program.steps.len()) as u64);
    let chances = program
        .faults()
        .into_iter()
        .map(|(step, at)| program.steps[step].arguments[at].name)
        .collect();
    let mut shrinker =
        StepShrinker { oracle, chances, best: program, tried: Seen::default(), rng: Rng::new(1) };
    let mut credits = Default::default();
    let finished = shrinker.run(&mut credits).is_ok();
    let (to_steps, [slicing, structure, rewinding]) =
        (shrinker.best.steps.len() as u64, credits.map(Changes::from));
    let shrinking = Shrinking { from_steps, to_steps, unrun, slicing, structure, rewinding };
    (Shrunk { input: shrinker.best.pinned(), finished }, shrinking)
}

struct StepShrinker<'a> {
    oracle: &'a mut dyn Oracle,
    best: Program,
    /// The names of the chances that came in the first run.
    chances: Vec<u16>,
    tried: Seen,
    rng: Rng,
}

/// A list of timelines to try.
type Candidates<'a> = &'a mut dyn Iterator<Item = Vec<Step>>;

impl StepShrinker<'_> {
    fn run(&mut self, [slicing, structure, rewinding]: &mut [Credit; 3]) -> PassResult {
        self.credit(slicing, slice::slice)?;
        if self.oracle.is_slow() {
            self.credit(structure, structure::delete_backwards)?;
        }
        loop {
            // Values that print alike can take turns without end, so only a gain goes round again.
            loop {
                let before = complexity(&self.best);
                self.credit(structure, structure::shrink)?;
                if complexity(&self.best) >= before {
                    break;
                }
            }
            if !self.credit(rewinding, rewind::rewind)?
                && !self.credit(structure, wander::wander)?
            {
                return Ok(());
            }
        }
    }

    /// Applies a method, counts what it did, and tells whether it did anything.
    fn credit(
        &mut self,
        credit: &mut Credit,
        method: fn(&mut Self) -> PassResult,
    ) -> PassResult<bool> {
        let before = self.best.clone();
        let outcome = method(self);
        let mut after = SortedMap::default();
        for step in &self.best.steps {
            after.entry(key(step), || Some(step));
        }
        let mut kept = 0;
        for (step, line) in before.steps.iter().zip(&before.lines) {
            let Some(now) = after.entry(key(step), || None).take() else {
                *credit.removed.entry(line.name.clone(), || 0) += 1;
                continue;
            };
            kept += 1;
            if now != step {
                credit.changed.insert(key(step));
            }
        }
        credit.added += self.best.steps.len() - kept;
        if self.best.steps != before.steps {
            self.oracle.improved(&encode(&self.best.steps));
        }
        outcome.map(|()| self.best.steps != before.steps)
    }

    /// Keeps the first candidate that fails and is simpler, and gives its place in the list.
    fn attempt(&mut self, candidates: Candidates) -> PassResult<Option<usize>> {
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
    ) -> PassResult<Option<(usize, Program)>> {
        let idle = idle_draws(&self.best);
        let identify = |steps: &[Step]| {
            let is_idle = |step: &&Step| step.is_lone() && idle.get(&key(step)) == Some(step);
            identity(&mut steps.iter().filter(|step| !is_idle(step)))
        };
        self.tried.insert(identify(&self.best.steps));
        let mut candidates = candidates.enumerate().fuse();
        let (mut places, mut inputs) = (Vec::new(), Vec::new());
        // The first often fails, and then the rest would have been made for nothing.
        let mut most = 8;
        loop {
            let mut bytes = 0;
            while inputs.len() < most && bytes < BATCH.1 {
                let Some((place, steps)) = candidates.next() else { break };
                let hash = identify(&steps);
                if !self.tried.contains(&hash)
                    && places.iter().all(|it: &(usize, u64)| it.1 != hash)
                {
                    let input = encode(&steps);
                    bytes += input.len();
                    places.push((place, hash));
                    inputs.push(input);
                }
            }
            most = BATCH.0;
            if inputs.is_empty() {
                return Ok(None);
            }
            let found = self.oracle.first_failing(&inputs);
            let ran = found.as_ref().map_or(inputs.len(), |(index, _)| index + 1);
            places[..ran].iter().for_each(|&(_, hash)| _ = self.tried.insert(hash));
            inputs.drain(..ran);
            match (found, places.drain(..ran).next_back()) {
                (Some((_, program)), Some((place, _))) if is_wanted(&program) => {
                    return Ok(Some((place, program)))
                }
                _ if self.oracle.should_stop() => return Err(Interruption::Stopped),
                _ => {}
            }
        }
    }
}

/// A hash of what some steps do. Their labels count only where one step uses another's value.
fn identity(steps: &mut dyn Iterator<Item = &Step>) -> u64 {
    let (mut labels, mut hash) = (Vec::new(), 0_u64);
    let mut mix = |part: u64| {
        hash = (hash.rotate_left(26) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1)
    };
    for step in steps {
        mix(if step.is_lone() { key(step) } else { u64::from(step.kind) << 32 });
        labels.push(step.label.to_le_bytes());
        for Argument { tag, name, value } in &step.arguments {
            let maker =
                labels.iter().rposition(|label| *tag == Tag::Reference && value.ends_with(label));
            mix((*tag as u64) << 16 | u64::from(*name));
            mix(maker.map_or_else(
                || digest(value),
                |maker| digest(&value[..value.len() - 4]) ^ maker as u64,
            ));
        }
    }
    hash
}

/// The steps for whose indices `keeps` holds.
fn only(steps: &[Step], keeps: &dyn Fn(usize) -> bool) -> Vec<Step> {
    (0..steps.len()).filter(|&index| keeps(index)).map(|index| steps[index].clone()).collect()
}

/// Orders programs: by their steps, then by the arguments that are not the simplest, and then by
/// their numbers.
fn complexity(program: &Program) -> (usize, usize, Vec<u64>) {
    let drawn = program.lines.iter().flat_map(|line| &line.arguments);
    let distances = drawn.map(|drawn| drawn.distance).collect();
    (program.steps.len(), arguments::unusual(program).len(), distances)
}

/// The draws outside any step that have their simplest value, as they would if they were deleted.
fn idle_draws(program: &Program) -> SortedMap<u64, &Step> {
    let unusual = arguments::unusual(program);
    let is_plain = |step: &Step| step.arguments.iter().all(|it| it.tag != Tag::Reference);
    let mut idle = SortedMap::default();
    for (index, step) in program.steps.iter().enumerate() {
        let is_simplest = unusual.binary_search_by_key(&index, |place| place.0).is_err();
        if step.is_lone() && is_plain(step) && is_simplest {
            idle.entry(key(step), || step);
        }
    }
    idle
}

/// What a step is known by from one candidate to the next.
fn key(step: &Step) -> u64 {
    u64::from(step.kind) << 32 | u64::from(step.label)
}
