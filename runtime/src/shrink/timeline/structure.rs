//! Structural shrinking: deletes steps, and then simplifies the arguments of those that are left.

use super::{arguments, only, PassResult, StepShrinker};
use crate::input::steps::format::{self, Tag};
use crate::input::steps::{Argument, Step};

/// About how many pairs of steps are tried. In a longer timeline, only those near each other are.
const MOST_PAIRS: usize = 1024;

pub(super) fn shrink(shrinker: &mut StepShrinker) -> PassResult {
    delete(shrinker)?;
    arguments::simplify(shrinker)
}

/// All that makes a timeline shorter.
pub(super) fn delete(shrinker: &mut StepShrinker) -> PassResult {
    delete_runs(shrinker)?;
    while merge_values(shrinker)?
        || delete_pair(shrinker)?
        || merge_amounts(shrinker)?
        || delete_with_draw(shrinker)?
    {
        delete_runs(shrinker)?;
    }
    Ok(())
}

/// Deleting the step that makes a value also deletes those that use and consume it.
fn delete_runs(shrinker: &mut StepShrinker) -> PassResult {
    let (mut size, mut start) = (shrinker.best.steps.len().next_power_of_two(), 0);
    loop {
        let steps = shrinker.best.steps.clone();
        let mut runs = Vec::new();
        while size > 0 {
            runs.extend((start..steps.len()).step_by(size).map(|start| start..start + size));
            (size, start) = (size / 2, 0);
        }
        let mut cuts = runs.iter().map(|run| only(&steps, &|index| !run.contains(&index)));
        let Some(place) = shrinker.attempt(&mut cuts)? else { return Ok(()) };
        (size, start) = (runs[place].len(), runs[place].start);
    }
}

/// The indices of two steps, the nearest first.
fn pairs(len: usize) -> impl Iterator<Item = (usize, usize)> {
    let gaps = 1..len.min(MOST_PAIRS / len.max(1) + 2);
    gaps.flat_map(move |gap| (gap..len).map(move |second| (second - gap, second)))
}

/// A step and the one that undoes it, such as a lock and an unlock, can only go together.
fn delete_pair(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = shrinker.best.steps.clone();
    let mut cuts = pairs(steps.len()).map(|(a, b)| only(&steps, &|index| index != a && index != b));
    Ok(shrinker.attempt(&mut cuts)?.is_some())
}

/// Deletes a step, and one turn of a later step's loop: a write, and its commit's chance of a fault.
fn delete_with_draw(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = &shrinker.best.steps.clone();
    let mut turns = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let arguments = &step.arguments;
        let shifting =
            (0..arguments.len()).filter(|&at| shifts(&arguments[at], &arguments[at + 1..]));
        turns.extend(shifting.map(|at| (index, at)));
    }
    let candidates = (1..steps.len()).flat_map(|gap| {
        turns.iter().filter(move |turn| turn.0 >= gap).map(move |&(later, at)| {
            let mut steps = only(steps, &|index| index != later - gap);
            steps[later - 1].arguments.remove(at);
            steps
        })
    });
    Ok(shrinker.attempt(&mut candidates.take(MOST_PAIRS))?.is_some())
}

/// Whether the next draw of an argument's name differs. Of equal ones, any may go for the last.
fn shifts(argument: &Argument, later: &[Argument]) -> bool {
    later.iter().find(|it| it.name == argument.name).is_some_and(|next| next != argument)
}

/// Deletes a step that makes a value, and has its users use an earlier step's.
fn merge_values(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let (steps, lines) = (shrinker.best.steps.clone(), &shrinker.best.lines);
    let makers: Vec<(usize, u64)> = (lines.iter().enumerate())
        .filter_map(|(index, line)| Some((index, line.results.first()?.0)))
        .collect();
    // A step that stores no value uses its pool's oldest.
    let to_oldest = makers.iter().map(|&(maker, _)| {
        let label = steps[maker].label.to_le_bytes();
        let mut steps = only(&steps, &|index| index != maker);
        for step in &mut steps {
            step.arguments.retain(|it| it.tag != Tag::Reference || !it.value.ends_with(&label));
        }
        steps
    });
    let to_earlier = pairs(makers.len()).map(|(a, b)| {
        let ((_, kept), (maker, lost)) = (makers[a], makers[b]);
        let mut steps = only(&steps, &|index| index != maker);
        for argument in steps.iter_mut().flat_map(|step| &mut step.arguments) {
            if argument.tag == Tag::Reference && argument.value == lost.to_le_bytes() {
                argument.value = kept.to_le_bytes().into();
            }
        }
        steps
    });
    Ok(shrinker.attempt(&mut to_oldest.chain(to_earlier))?.is_some())
}

/// Deletes a step, and adds its amount to the next of its kind: two short waits become a long one.
fn merge_amounts(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = shrinker.best.steps.clone();
    // A draw outside any step comes back when it is deleted, so its amount would only move along.
    let mut merges = (0..steps.len()).filter(|&first| !steps[first].is_lone()).flat_map(|first| {
        let second = (first + 1..steps.len()).find(|&it| steps[it].kind == steps[first].kind);
        let (steps, count) = (&steps, steps[first].arguments.len().min(8));
        (0..count).filter_map(move |argument| added(steps, first, second?, argument))
    });
    Ok(shrinker.attempt(&mut merges)?.is_some())
}

fn added(steps: &[Step], first: usize, second: usize, argument: usize) -> Option<Vec<Step>> {
    let (from, to) = (&steps[first].arguments[argument], steps[second].arguments.get(argument)?);
    let is_amount = from.name == to.name && from.tag != Tag::Reference && to.value.len() <= 8;
    is_amount.then(|| {
        let sum = format::number(from.tag, &from.value) + format::number(to.tag, &to.value);
        let mut steps = only(steps, &|index| index != first);
        steps[second - 1].arguments[argument].value = sum.to_le_bytes()[..to.value.len()].into();
        steps
    })
}
