//! Moves faults along with a deletion. One is stored as "the 8th read of this step", and with less to read that is another.

use super::{only, PassResult, StepShrinker};
use crate::input::steps::{Argument, Step};

/// How many draws a fault is moved by, at most, towards the start and towards the end.
const EARLIER: usize = 24;
const LATER: usize = 6;
/// How many steps before a fault are tried.
const REACH: usize = 32;

/// Deletes a step, and has a later fault strike at another draw. The shortest moves come first.
pub(super) fn delete_and_move(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = &shrinker.best.steps.clone();
    let mut faults = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let is_fault = |&at: &usize| {
            step.arguments[at].is_one() && shrinker.chances.contains(&step.arguments[at].name)
        };
        faults.extend((0..step.arguments.len()).filter(is_fault).map(|at| (index, at)));
    }
    let moves = (1..=EARLIER as isize).flat_map(|by| [-by, by]).filter(|&by| by <= LATER as isize);
    let mut candidates = moves
        .flat_map(|by| faults.iter().map(move |&fault| (fault, by)))
        .flat_map(|((index, at), by)| {
            let moved = moved(&steps[index], at, by);
            // A draw outside the steps may come at any place among them.
            let before = if steps[index].is_lone() { steps.len() } else { index };
            (before.saturating_sub(REACH)..before)
                .rev()
                .filter(move |&gone| gone != index)
                .filter_map(move |gone| {
                    let mut steps = steps.clone();
                    steps[index] = moved.clone()?;
                    Some(only(&steps, &|index| index != gone))
                })
        });
    Ok(shrinker.attempt(&mut candidates)?.is_some())
}

/// A step whose fault comes so many draws later, unless there is no such draw.
fn moved(step: &Step, at: usize, by: isize) -> Option<Step> {
    let mut step = step.clone();
    if step.is_lone() {
        step.label = step.label.checked_add_signed(by as i32)?;
        return Some(step);
    }
    let missed = Argument { value: vec![0], ..step.arguments[at].clone() };
    for count in 0..by.unsigned_abs() {
        match by > 0 {
            true => step.arguments.insert(at, missed.clone()),
            false => {
                _ = step
                    .arguments
                    .remove(step.arguments[..at - count].iter().rposition(|it| *it == missed)?)
            }
        }
    }
    Some(step)
}
