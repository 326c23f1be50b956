//! Simplifies the arguments of a timeline's steps.

use super::values::{self, with_value, Place};
use super::{PassResult, StepShrinker};
use crate::base::sorted::sort_by_key;
use crate::input::steps::format::{self, Tag};
use crate::input::steps::{Argument, Program};

pub(super) fn simplify(shrinker: &mut StepShrinker) -> PassResult {
    simplify_many(shrinker)?;
    while shorten_loop(shrinker)? {}
    slide(shrinker)?;
    // Equal values, such as one key in several steps, often have to stay equal.
    for is_together in [true, false] {
        let mut done = 0;
        while let Some(&place) = unusual(&shrinker.best).get(done) {
            let count = unusual(&shrinker.best).len();
            lower(shrinker, place, is_together)?;
            done += usize::from(unusual(&shrinker.best).len() >= count);
        }
    }
    exchange(shrinker)
}

/// Deletes one turn of a step's loop: a draw, and all up to the next of its name.
fn shorten_loop(shrinker: &mut StepShrinker) -> PassResult<bool> {
    let steps = shrinker.best.steps.clone();
    let mut candidates = unusual(&shrinker.best).into_iter().filter_map(|(step, at)| {
        let arguments = &steps[step].arguments;
        let len = 1 + arguments[at + 1..].iter().position(|it| it.name == arguments[at].name)?;
        let mut steps = steps.clone();
        steps[step].arguments.drain(at..at + len);
        Some(steps)
    });
    Ok(shrinker.attempt(&mut candidates)?.is_some())
}

/// Lowers large numbers that lie close together by equal amounts. If they are tied, each could only creep alone.
fn slide(shrinker: &mut StepShrinker) -> PassResult {
    const LARGE: u64 = 256;
    let mut done = 0;
    loop {
        let best = shrinker.best.clone();
        let distance = |(step, at): Place| best.lines[step].arguments[at].distance;
        let mut places = unusual(&best);
        places.retain(|&it| {
            matches!(best.steps[it.0].arguments[it.1].tag, Tag::Unsigned | Tag::Signed)
                && distance(it) >= LARGE
        });
        sort_by_key(&mut places, |&it| distance(it));
        let groups = places.chunk_by(|&a, &b| distance(b) - distance(a) <= distance(a) / 16);
        let Some(group) =
            groups.filter(|it| distance(it[0]) < distance(it[it.len() - 1])).nth(done)
        else {
            return Ok(());
        };
        let lower = |to: u64| {
            let mut steps = best.steps.clone();
            for &(step, at) in group {
                steps[step].arguments[at].value =
                    moved(&best.steps[step].arguments[at], distance(group[0]) - to);
            }
            steps
        };
        done += usize::from(
            shrinker.attempt(&mut ladder(distance(group[0])).into_iter().map(lower))?.is_none(),
        );
    }
}

/// Has two numbers change places throughout, so that the smaller comes first. Amounts that must
/// add up cannot be lowered one at a time.
fn exchange(shrinker: &mut StepShrinker) -> PassResult {
    const MOST_NUMBERS: usize = 12;
    let (steps, mut places) = (shrinker.best.steps.clone(), unusual(&shrinker.best));
    places
        .retain(|&(step, at)| matches!(steps[step].arguments[at].tag, Tag::Unsigned | Tag::Signed));
    let number = |(step, at): Place| {
        let argument = &steps[step].arguments[at];
        format::number(argument.tag, &argument.value)
    };
    let mut numbers = Vec::new();
    for &place in &places {
        if numbers.len() < MOST_NUMBERS && !numbers.contains(&number(place)) {
            numbers.push(number(place));
        }
    }
    let exchanged = |(first, second): (i128, i128)| {
        let mut steps = steps.clone();
        for &place in places.iter().filter(|&&place| [first, second].contains(&number(place))) {
            let value = &mut steps[place.0].arguments[place.1].value;
            let other = first + second - number(place);
            *value = other.to_le_bytes().into_iter().take(value.len()).collect();
        }
        steps
    };
    let mut pairs = Vec::new();
    for (at, &first) in numbers.iter().enumerate() {
        let smaller = numbers[at..].iter().filter(|second| second.abs() < first.abs());
        pairs.extend(smaller.map(|&second| (first, second)));
    }
    shrinker.attempt(&mut pairs.into_iter().map(exchanged)).map(drop)
}

/// Whether an argument, at this distance from the simplest number, can be no simpler.
fn is_simplest(argument: &Argument, distance: u64) -> bool {
    distance == 0 && (argument.tag != Tag::Bytes || argument.value.iter().all(|&byte| byte == 0))
}

/// The arguments that could be simpler.
pub(super) fn unusual(program: &Program) -> Vec<Place> {
    let mut places = Vec::new();
    for (index, (step, line)) in program.steps.iter().zip(&program.lines).enumerate() {
        for (at, (argument, drawn)) in step.arguments.iter().zip(&line.arguments).enumerate() {
            places.extend((!is_simplest(argument, drawn.distance)).then_some((index, at)));
        }
    }
    places
}

/// The simplest value of an argument.
pub(super) fn simplest(program: &Program, (step, at): Place) -> Vec<u8> {
    let argument = &program.steps[step].arguments[at];
    match argument.tag {
        Tag::Bytes => Vec::new(),
        _ => moved(argument, program.lines[step].arguments[at].distance),
    }
}

/// A number, moved towards zero.
fn moved(argument: &Argument, by: u64) -> Vec<u8> {
    let number = format::number(argument.tag, &argument.value);
    let number = number - number.signum() * i128::from(by);
    number.to_le_bytes().into_iter().take(argument.value.len()).collect()
}

/// Most arguments do not matter, so they are tried all at once, by name, and in ever smaller runs.
pub(super) fn simplify_many(shrinker: &mut StepShrinker) -> PassResult {
    loop {
        let (best, places) = (shrinker.best.clone(), unusual(&shrinker.best));
        let name = |&(step, at): &Place| best.steps[step].arguments[at].name;
        let mut by_name = places.clone();
        sort_by_key(&mut by_name, name);
        let sizes = (1..usize::BITS).map(|shift| places.len() >> shift).filter(|&size| size > 1);
        let groups = [&places[..]].into_iter().chain(by_name.chunk_by(|a, b| name(a) == name(b)));
        let mut candidates =
            groups.chain(sizes.flat_map(|size| places.chunks(size))).map(|group| {
                let mut steps = best.steps.clone();
                for &place in group {
                    steps[place.0].arguments[place.1].value = simplest(&best, place);
                }
                steps
            });
        if shrinker.attempt(&mut candidates)?.is_none() {
            return Ok(());
        }
    }
}

/// Lowers one argument as far as it goes, alone or together with those that equal it.
fn lower(shrinker: &mut StepShrinker, place: Place, is_together: bool) -> PassResult {
    loop {
        let best = shrinker.best.clone();
        let parts = |(step, at): Place| {
            Some((best.steps.get(step)?.arguments.get(at)?, &best.lines[step].arguments[at]))
        };
        let Some((old, drawn)) = parts(place) else { return Ok(()) };
        let is_equal = |&other: &Place| {
            parts(other).is_some_and(|(it, _)| it.tag == old.tag && it.value == old.value)
        };
        let mut places = if is_together { unusual(&best) } else { vec![place] };
        places.retain(is_equal);
        if is_together && (places.len() < 2 || places[0] != place) {
            return Ok(());
        }
        if old.tag == Tag::Bytes {
            return values::simplify(shrinker, &places);
        }
        let lower = |to| with_value(&best.steps, &places, &moved(old, drawn.distance - to));
        if shrinker.attempt(&mut ladder(drawn.distance).into_iter().map(lower))?.is_none() {
            return Ok(());
        }
    }
}

/// Numbers below `top`, ascending, and dense near both ends.
fn ladder(top: u64) -> Vec<u64> {
    let mut rungs: Vec<u64> = (0..top.min(16)).collect();
    for power in 4..64 - top.leading_zeros() {
        rungs.extend([1 << power].into_iter().filter(|&rung| rung < top));
    }
    for shift in 1..64 {
        let rung = top - (top >> shift).max(1).min(top);
        rungs.extend(rungs.last().is_some_and(|&last| rung > last).then_some(rung));
    }
    rungs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn a_ladder_climbs_from_zero_to_just_below_its_top() {
        let mut rng = Rng::new(1);
        assert!(ladder(0).is_empty());
        for top in (0..500).map(|_| 1 + rng.skewed(usize::MAX >> 2) as u64).chain([u64::MAX]) {
            let rungs = ladder(top);
            assert!(rungs.is_sorted_by(|a, b| a < b) && rungs.len() < 144, "{rungs:?}");
            assert_eq!((rungs[0], rungs[rungs.len() - 1]), (0, top - 1));
        }
    }
}
