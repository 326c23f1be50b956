//! Structural shrinking: deletes steps, and then simplifies the arguments of those that are left.

use super::{arguments, faults, only, PassResult, StepShrinker};
use crate::input::steps::format::{self, Tag};
use crate::input::steps::{Argument, Step};

/// In a timeline of more steps, only some pairs are tried.
const ALL_PAIRS: usize = 16;
/// About how many candidates a pass tries at most.
const MOST_CANDIDATES: usize = 1024;

/// The length of the first cut from the back.
const FIRST_CUT: usize = 8;

/// The dearer passes wait for the arguments, since each change to those would have them start again.
pub(super) fn shrink(shrinker: &mut StepShrinker) -> PassResult {
    delete_runs(shrinker)?;
    arguments::simplify_many(shrinker)?;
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
        || faults::delete_and_move(shrinker)?
        || delete_period(shrinker)?
    {
        delete_runs(shrinker)?;
    }
    Ok(())
}

/// Deleting the step that makes a value also deletes those that use and consume it. The last steps go first: the next
/// candidate then starts as this one does, and ends with only the steps that are needed.
pub(super) fn delete_runs(shrinker: &mut StepShrinker) -> PassResult {
    let (mut size, mut end) = (shrinker.best.steps.len().next_power_of_two(), usize::MAX);
    loop {
        let steps = shrinker.best.steps.clone();
        // The failing step is seldom spared.
        let last = steps.len().saturating_sub(shrinker.best.ends_in_step.into());
        let mut runs = Vec::new();
        while size > 0 {
            let ends = (1..=end.min(if size > 1 { last } else { steps.len() })).rev().step_by(size);
            runs.extend(ends.map(|end| (size, end.saturating_sub(size)..end)));
            (size, end) = (size / 2, usize::MAX);
        }
        let mut cuts = runs.iter().map(|(_, run)| only(&steps, &|index| !run.contains(&index)));
        let Some(place) = shrinker.attempt(&mut cuts)? else { return Ok(()) };
        (size, end) = (runs[place].0, runs[place].1.start);
    }
}

/// Goes once from the last step to the first, with cuts that grow up to the next step that is needed, and then close in
/// on it. No step is run behind a cut unless it is needed, which counts where steps are slow.
pub(super) fn delete_backwards(shrinker: &mut StepShrinker) -> PassResult {
    let mut end = shrinker.best.steps.len().saturating_sub(shrinker.best.ends_in_step.into());
    // How many to cut next, and how many before the end hold one that is needed.
    let (mut size, mut barred) = (FIRST_CUT, None::<usize>);
    while end > 0 {
        let (steps, len) = (&shrinker.best.steps, barred.map_or(size, |it| it / 2).min(end));
        if len == 0 {
            (end, size, barred) = (end - 1, (size / 4).max(1), None);
            continue;
        }
        let cut = only(steps, &|index| !(end - len..end).contains(&index));
        if shrinker.attempt(&mut [cut].into_iter())?.is_some() {
            end = (end - len).min(shrinker.best.steps.len());
            (size, barred) = (barred.map_or(2 * size, |_| size), barred.map(|it| it - len));
        } else {
            barred = Some(len);
        }
    }
    Ok(())
}

/// A state may come round again after any number of steps, as with a counter that wraps.
fn delete_period(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = &shrinker.best.steps.clone();
    let lens = (3..steps.len().saturating_sub(2)).rev().take(MOST_CANDIDATES / 8);
    let mut cuts = lens.map(|len| {
        let start = (steps.len() - len) / 2;
        only(steps, &|index| !(start..start + len).contains(&index))
    });
    Ok(shrinker.attempt(&mut cuts)?.is_some())
}

/// A step and the one that undoes it, such as a lock and an unlock, can only go together.
fn delete_pair(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = &shrinker.best.steps.clone();
    let is_next_of_its_kind =
        move |a: usize, b: usize| steps[a + 1..b].iter().all(|it| it.kind != steps[b].kind);
    let seconds = |a| {
        (a + 1..steps.len())
            .filter(move |&b| steps.len() <= ALL_PAIRS || is_next_of_its_kind(a, b))
            .map(move |b| (a, b))
    };
    let pairs = (0..steps.len()).rev().flat_map(seconds).take(MOST_CANDIDATES);
    Ok(shrinker
        .attempt(&mut pairs.map(|(a, b)| only(steps, &|index| index != a && index != b)))?
        .is_some())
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
    Ok(shrinker.attempt(&mut candidates.take(MOST_CANDIDATES))?.is_some())
}

/// Whether the next draw of an argument's name differs. Of equal ones, any may go for the last.
fn shifts(argument: &Argument, later: &[Argument]) -> bool {
    later.iter().find(|it| it.name == argument.name).is_some_and(|next| next != argument)
}

/// The pools' values that are used, each with its pool's name and the index of the step that made it, if one did.
pub(super) fn used_values(steps: &[Step]) -> Vec<(&Argument, Option<usize>)> {
    let mut values: Vec<(&Argument, _)> = Vec::new();
    for used in steps.iter().flat_map(|step| &step.arguments).filter(|it| it.tag == Tag::Reference)
    {
        let maker = steps
            .iter()
            .position(|it| !it.is_lone() && used.value.ends_with(&it.label.to_le_bytes()));
        values.extend(values.iter().all(|it| it.0 != used).then_some((used, maker)));
    }
    values
}

/// The steps with one value used in place of another. With none, they use their pool's oldest.
pub(super) fn with_use(
    mut steps: Vec<Step>,
    lost: &Argument,
    kept: Option<&Argument>,
) -> Vec<Step> {
    for step in &mut steps {
        step.arguments.retain(|it| it != lost || kept.is_some());
        step.arguments
            .iter_mut()
            .filter(|it| *it == lost)
            .for_each(|it| it.clone_from(kept.unwrap_or(lost)));
    }
    steps
}

/// Deletes a step that makes a value, and has its users use another.
fn merge_values(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = &shrinker.best.steps.clone();
    let values = &used_values(steps);
    let merges = values.iter().rev().filter_map(|&(lost, maker)| Some((lost, maker?))).flat_map(
        |(lost, maker)| {
            let others = values
                .iter()
                .filter(move |it| it.0.name == lost.name && it.1 < Some(maker))
                .map(|it| Some(it.0));
            let rest = only(steps, &|index| index != maker);
            [None].into_iter().chain(others).map(move |kept| with_use(rest.clone(), lost, kept))
        },
    );
    let mut merges = merges.take(MOST_CANDIDATES);
    Ok(shrinker.attempt(&mut merges)?.is_some())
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
