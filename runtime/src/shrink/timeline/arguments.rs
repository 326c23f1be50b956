//! Simplifies the arguments of a timeline's steps.

use super::{Outcome, Shrinker};
use crate::timeline::format::{self, Tag};
use crate::timeline::{Argument, Program, Step};

/// In a longer value, only single bytes are tried as numbers.
const SHORT_VALUE: usize = 32;

/// A step's index, and the argument's within it.
pub(super) type Place = (usize, usize);

pub(super) fn simplify(shrinker: &mut Shrinker) -> Outcome {
    simplify_many(shrinker)?;
    // Equal values, such as one key in several steps, often have to stay equal.
    for is_together in [true, false] {
        let mut done = 0;
        while let Some(&place) = unusual(&shrinker.best).get(done) {
            let count = unusual(&shrinker.best).len();
            lower(shrinker, place, is_together)?;
            done += usize::from(unusual(&shrinker.best).len() >= count);
        }
    }
    Ok(())
}

/// Whether an argument, at this distance from the simplest number, can be no simpler.
pub(super) fn is_simplest(argument: &Argument, distance: u64) -> bool {
    distance == 0 && (argument.tag != Tag::Bytes || argument.value.iter().all(|&byte| byte == 0))
}

/// The arguments that could be simpler.
pub(super) fn unusual(program: &Program) -> Vec<Place> {
    let mut places = Vec::new();
    for (index, (step, line)) in program.steps.iter().zip(&program.lines).enumerate() {
        for (at, (argument, &(_, distance))) in
            step.arguments.iter().zip(&line.arguments).enumerate()
        {
            places.extend((!is_simplest(argument, distance)).then_some((index, at)));
        }
    }
    places
}

/// The simplest value of an argument.
pub(super) fn simplest(program: &Program, (step, at): Place) -> Vec<u8> {
    let argument = &program.steps[step].arguments[at];
    match argument.tag {
        Tag::Bytes => Vec::new(),
        _ => moved(argument, program.lines[step].arguments[at].1),
    }
}

/// A number, moved towards zero.
fn moved(argument: &Argument, by: u64) -> Vec<u8> {
    let number = format::number(argument.tag, &argument.value);
    let number = number - number.signum() * i128::from(by);
    number.to_le_bytes().into_iter().take(argument.value.len()).collect()
}

/// Most arguments do not matter, so they are tried all at once, and then by name.
fn simplify_many(shrinker: &mut Shrinker) -> Outcome {
    loop {
        let (best, places) = (shrinker.best.clone(), unusual(&shrinker.best));
        let name = |(step, at): Place| best.steps[step].arguments[at].name;
        let mut names: Vec<Option<u16>> = vec![None];
        for &place in &places {
            names.extend((!names.contains(&Some(name(place)))).then_some(Some(name(place))));
        }
        let mut candidates = names.into_iter().map(|wanted| {
            let mut steps = best.steps.clone();
            for &place in places.iter().filter(|&&it| wanted.is_none_or(|to| to == name(it))) {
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
fn lower(shrinker: &mut Shrinker, (step, at): Place, is_together: bool) -> Outcome {
    let shown = |program: &Program| program.lines.get(step)?.arguments.get(at).cloned();
    while let Some((text, distance)) = shown(&shrinker.best) {
        let steps = shrinker.best.steps.clone();
        let old = &steps[step].arguments[at];
        let is_equal = |it: &Argument| it.tag == old.tag && it.value == old.value;
        let equals = steps.iter().flat_map(|step| &step.arguments).filter(|it| is_equal(it));
        if is_together && equals.count() < 2 {
            break;
        }
        let values = match old.tag {
            Tag::Bytes => simpler_bytes(&old.value),
            _ => ladder(distance).into_iter().map(|to| moved(old, distance - to)).collect(),
        };
        let mut candidates = values.into_iter().map(|value| {
            let mut steps: Vec<Step> = steps.clone();
            let all = steps.iter_mut().flat_map(|step| &mut step.arguments);
            all.filter(|it| is_together && is_equal(it)).for_each(|it| it.value = value.clone());
            steps[step].arguments[at].value = value;
            steps
        });
        // Many bytes give the same variant of an enum, and the least of them is no simpler to read.
        let is_same = |best: &Program| shown(best).is_some_and(|now| now.0 == text);
        if shrinker.attempt(&mut candidates)?.is_none() || is_same(&shrinker.best) {
            break;
        }
    }
    Ok(())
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

/// Shorter values first, and then those with a smaller number somewhere in them.
fn simpler_bytes(old: &[u8]) -> Vec<Vec<u8>> {
    let (mut values, len) = (Vec::new(), old.len());
    // At most 16 of each size, since a value that loses one is tried again.
    let starts =
        |size: usize| (0..len).step_by(size.max(len / 16)).filter(move |at| at + size <= len);
    let spliced = |at: usize, size, with: &[u8]| [&old[..at], with, &old[at + size..]].concat();
    values.extend(ladder(len as u64).into_iter().map(|len| old[..len as usize].to_vec()));
    for size in [len / 2, len / 4, len / 8, 4, 2, 1].into_iter().filter(|&size| size > 0) {
        values.extend(starts(size).map(|at| spliced(at, size, &[])));
        values.extend(starts(size).map(|at| spliced(at, size, &vec![0; size])));
    }
    if len <= 8 {
        // A number that loses its low bytes is only a poor guess at a smaller one.
        values.truncate(1);
    }
    for size in [8, 4, 2, 1].into_iter().filter(|&size| size == 1 || len <= SHORT_VALUE) {
        for at in starts(size) {
            let number = format::number(Tag::Unsigned, &old[at..at + size]) as u64;
            let signed = format::number(Tag::Signed, &old[at..at + size]);
            let negatives = ladder(if signed < 0 { !signed as u64 } else { 0 });
            let numbers = ladder(number).into_iter().chain(negatives.into_iter().map(|it| !it));
            values.extend(numbers.map(|new| spliced(at, size, &new.to_le_bytes()[..size])));
        }
        if size == len {
            break;
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::rng::Rng;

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
