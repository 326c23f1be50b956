//! Deletes steps while it changes the sizes, the positions and the pools' values that depend on them.
//!
//! No rule says how those must change, so it tries at random. It also moves among failing timelines of one length,
//! since from some of those a step can go.

use super::structure::{self, used_values, with_use};
use super::{arguments, PassResult, StepShrinker};
use crate::base::rng::Rng;
use crate::input::steps::format::{self, Tag};
use crate::input::steps::{Program, Step};

/// The most candidates between two gains.
const MOST_PATIENCE: usize = 1 << 16;
/// How many are made of one timeline before the count is looked at.
const ROUND: usize = 256;

/// One change. It gives nothing if it does not apply.
type Change = fn(&mut [Step], &mut Rng) -> Option<()>;

const CHANGES: [Change; 10] = [
    resize,
    resize,
    resize,
    repoint,
    repoint,
    replace_value,
    replace_step,
    copy_step,
    copy_step,
    shift,
];

pub(super) fn wander(shrinker: &mut StepShrinker) -> PassResult {
    let mut best = shrinker.best.clone();
    let outcome = walk(shrinker, &mut best);
    shrinker.best = best;
    outcome
}

fn walk(shrinker: &mut StepShrinker, best: &mut Program) -> PassResult {
    let (mut rng, mut tried) = (Rng::new(shrinker.rng.next()), 0);
    let mut limit = first_patience(best) / if shrinker.oracle.is_slow() { 4 } else { 1 };
    while tried < limit {
        let (steps, room) = (shrinker.best.steps.clone(), ROUND.min(limit - tried));
        let mut candidates = (0..room).map(|_| candidate(&steps, &mut rng));
        let found =
            shrinker.find(&mut candidates, &|program| program.steps.len() <= steps.len())?;
        tried += found.as_ref().map_or(room, |it| it.0 + 1);
        let Some((_, program)) = found else { continue };
        shrinker.best = program;
        if shrinker.best.steps.len() < best.steps.len() {
            let outcome = structure::delete_runs(shrinker);

            *best = shrinker.best.clone();
            outcome?;
            // A walk that has paid is worth going on with.
            limit = limit.max(tried + (4 * tried + 1024 * best.steps.len()).min(MOST_PATIENCE));
        }
    }
    Ok(())
}

/// It grows with the steps, and with the numbers and values that the failure is particular about. One alone is tied to none.
fn first_patience(program: &Program) -> usize {
    let is_size = |&(step, at): &(usize, usize)| {
        let argument = &program.steps[step].arguments[at];
        matches!(argument.tag, Tag::Unsigned | Tag::Signed)
            && program.lines[step].arguments[at].distance > 1
    };
    let knobs = arguments::unusual(program).into_iter().filter(is_size).count()
        + used_values(&program.steps).len().saturating_sub(1);
    (program.steps.len().pow(2) * knobs.saturating_sub(1)).min(MOST_PATIENCE / 4)
}

fn candidate(steps: &[Step], rng: &mut Rng) -> Vec<Step> {
    let mut steps = steps.to_vec();
    if rng.one_in(2) {
        delete(&mut steps, rng);
    }
    for _ in 0..=rng.skewed(3) {
        (0..8).find_map(|_| CHANGES[rng.below(CHANGES.len())](&mut steps, rng));
    }
    steps
}

/// The users of a deleted step's value get another of its pool.
fn delete(steps: &mut Vec<Step>, rng: &mut Rng) -> Option<()> {
    let index = rng.below(steps.len().checked_sub(1)?);
    let values = used_values(steps);
    let lost = values.iter().find(|it| it.1 == Some(index)).map(|it| it.0);
    let mut changed = lost.map_or(steps.clone(), |lost| {
        let kept = rng.pick(&values).filter(|it| it.0.name == lost.name && it.1 < Some(index));
        with_use(steps.clone(), lost, kept.map(|it| it.0))
    });
    changed.remove(index);
    *steps = changed;
    Some(())
}

/// A random argument of some tags, by its step's index and its own.
fn some_argument(steps: &[Step], tags: &[Tag], rng: &mut Rng) -> Option<(usize, usize)> {
    let places = steps.iter().enumerate().flat_map(|(index, step)| {
        (0..step.arguments.len())
            .filter(|&at| tags.contains(&step.arguments[at].tag))
            .map(move |at| (index, at))
    });
    rng.pick(&Vec::from_iter(places)).copied()
}

/// Moves a number a little, by another number, or anywhere in its range.
fn resize(steps: &mut [Step], rng: &mut Rng) -> Option<()> {
    let mut some = || some_argument(steps, &[Tag::Unsigned, Tag::Signed], rng);
    let ((step, at), other) = (some()?, some()?);
    let number = |(step, at): (usize, usize)| {
        format::number(steps[step].arguments[at].tag, &steps[step].arguments[at].value)
    };
    let sign = if rng.one_in(2) { 1 } else { -1 };
    let new = match rng.below(4) {
        0 => number((step, at)) + sign * number(other),
        1 => rng.next().into(),
        _ => number((step, at)) + sign * (1 + rng.skewed(64) as i128),
    };
    let value = &mut steps[step].arguments[at].value;
    *value = new.to_le_bytes().into_iter().take(value.len()).collect();
    Some(())
}

/// Has one step use another value that is there by then.
fn repoint(steps: &mut [Step], rng: &mut Rng) -> Option<()> {
    let (step, at) = some_argument(steps, &[Tag::Reference], rng)?;
    let own = &steps[step].arguments[at];
    let mut others = used_values(steps);
    others.retain(|it| it.0.name == own.name && it.0 != own && it.1 < Some(step));
    steps[step].arguments[at] = rng.pick(&others)?.0.clone();
    Some(())
}

/// Has a value made by a step that needs no other, with new arguments.
fn replace_value(steps: &mut [Step], rng: &mut Rng) -> Option<()> {
    let values = used_values(steps);
    let (&(value, maker), &(other, model)) = (rng.pick(&values)?, rng.pick(&values)?);
    let (maker, model) = (maker?, &steps[model?]);
    let is_simple =
        other.name == value.name && model.arguments.iter().all(|it| it.tag != Tag::Reference);
    let simple =
        Step { kind: model.kind, label: steps[maker].label, arguments: Vec::new() }.seeded(rng);
    is_simple.then(|| steps[maker] = simple)
}

/// Has the target draw another step in the place of one.
fn replace_step(steps: &mut [Step], rng: &mut Rng) -> Option<()> {
    let index = rng.below(steps.len());
    let step = steps.get_mut(index).filter(|it| !it.is_lone())?;
    *step = Step { label: step.label, ..Step::open(rng) };
    Some(())
}

/// Puts a copy of one step in the place of another.
fn copy_step(steps: &mut [Step], rng: &mut Rng) -> Option<()> {
    let (from, to) = (rng.pick(steps).filter(|it| !it.is_lone())?.clone(), rng.below(steps.len()));
    (!steps[to].is_lone()).then(|| steps[to] = Step { label: steps[to].label, ..from })
}

/// Makes a step happen sooner or later.
fn shift(steps: &mut [Step], rng: &mut Rng) -> Option<()> {
    let (a, b) = (rng.below(steps.len()), rng.below(steps.len()));
    let between = steps.get_mut(a.min(b)..=a.max(b)).filter(|_| a != b)?;
    let by = if a < b { 1 } else { between.len() - 1 };
    between.rotate_left(by);
    Some(())
}
