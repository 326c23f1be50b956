//! Finds a word through which a sum can be set.

use super::influence::{Feeder, Influence};
use super::parent::Parent;
use super::state::State;
use super::sums::{check_at, pull};
use crate::base::sorted::sort_by_key;
use crate::executor::Halt;
use crate::input::bytes::sums::{Effect, Lever};
use crate::input::field::Field;
use crate::sys::trace::{Numbers, Trace};

/// A sum has more bytes to feed it than any one number has.
const LEAST_FEEDERS: usize = 9;
/// A lever must mend so many random changes.
const PROOFS: usize = 4;
const MOST_SUSPECTS: usize = 4;

/// Looks for levers for the comparisons that many of a parent's bytes feed.
pub fn discover(state: &mut State, parent: &Parent, influence: &Influence) -> Result<(), Halt> {
    let numbers = &parent.trace.numbers;
    let is_suspect = |&(index, it): &(usize, &Numbers)| {
        // A loop's own tests see each partial sum.
        influence.feeders[index].len() >= LEAST_FEEDERS
            && numbers.iter().filter(|other| other.site == it.site).count() <= 2
    };
    let suspects = numbers.iter().enumerate().rev().filter(is_suspect).filter(|(_, it)| {
        it.sides().is_some() && state.sums.is_open(it.site) && !state.checksums.has_site(it.site)
    });
    for (index, numbers) in Vec::from_iter(suspects.take(MOST_SUSPECTS)) {
        let mut feeders = influence.feeders[index].clone();
        // Those that feed little else come first, and among them those at either end.
        let ends = [feeders[0].at, feeders[feeders.len() - 1].at];
        sort_by_key(&mut feeders, |it| {
            (influence.reach[it.at], (it.at - ends[0]).min(ends[1] - it.at))
        });
        let mut test = Test { input: &parent.input, numbers, feeders: &feeders, found: 0 };
        test.additions(state)?;
        if test.found == 0 {
            test.flips(state, ends)?;
        }
        if test.found == 0 {
            state.sums.give_up(numbers.site);
        }
    }
    Ok(())
}

/// The search for the levers of one comparison.
struct Test<'a> {
    input: &'a [u8],
    numbers: &'a Numbers,
    feeders: &'a [Feeder],
    found: usize,
}

impl Test<'_> {
    /// The fields of the comparison's width, or less, that have this low byte and feed it whole.
    fn fields(&self, low: usize) -> Vec<Field> {
        let shapes = [8, 4, 2, 1]
            .into_iter()
            .filter(|&len| len <= self.numbers.width.into())
            .flat_map(|len| [(len, true), (len, false)]);
        let fields = shapes
            .filter(|&shape| shape != (1, true))
            .filter_map(|(len, order)| Field::with_low_byte(low, len, order, self.input.len()));
        fields
            .filter(|field| field.range().all(|at| self.feeders.iter().any(|it| it.at == at)))
            .collect()
    }

    fn additions(&mut self, state: &mut State) -> Result<(), Halt> {
        for &Feeder { at, slope } in
            self.feeders.iter().filter(|it| it.slope.unsigned_abs() == 1).take(3)
        {
            for field in self.fields(at) {
                if self.found < 2 && self.prove(state, field, Effect::Adds(slope))? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn flips(&mut self, state: &mut State, [first, last]: [usize; 2]) -> Result<(), Halt> {
        let difference =
            |trace: &Trace| check_at(trace, self.numbers.site).map(|[have, want]| have ^ want);
        let before = self.numbers.sides().map_or(0, |[have, want]| have ^ want);
        for (low, is_big_endian) in [(last, true), (first, false)] {
            let Some(field) = self
                .fields(low)
                .into_iter()
                .find(|it| it.len == 1 || it.is_big_endian == is_big_endian)
            else {
                continue;
            };
            let mut columns = Vec::new();
            for bit in 0..8 * field.len {
                let mut flipped = self.input.to_vec();
                field.write(&mut flipped, field.read(self.input) ^ 1 << bit);
                state.evaluator.trace(&flipped)?;
                columns.push(difference(&state.evaluator.seen.trace).map_or(0, |now| now ^ before));
            }
            if self.prove(state, field, Effect::of_flips(&columns))? {
                break;
            }
        }
        Ok(())
    }

    /// Keeps a lever if it mends what changes to other bytes break, and a right sum sends the target another way.
    fn prove(&mut self, state: &mut State, field: Field, effect: Effect) -> Result<bool, Halt> {
        let (lever, site) = (Lever { field, is_from_end: false, effect }, self.numbers.site);
        let others = Vec::from_iter(
            self.feeders.iter().filter(|it| !field.range().contains(&it.at)).take(4),
        );
        for _ in 0..PROOFS {
            let mut input = self.input.to_vec();
            others.iter().for_each(|it| input[it.at] = state.rng.byte());
            state.evaluator.trace(&input)?;
            let Some(check) = check_at(&state.evaluator.seen.trace, site) else { return Ok(false) };
            if pull(state, &mut input, &lever, site, check)?.is_none() {
                return Ok(false);
            }
            let path = state.evaluator.seen.trace.path;
            for step in [1, -2] {
                field.add(&mut input, step);
                state.evaluator.trace(&input)?;
                if state.evaluator.seen.trace.path == path {
                    return Ok(false);
                }
            }
        }
        let from_end = Lever {
            field: Field { at: self.input.len() - field.at, ..field },
            is_from_end: true,
            ..lever.clone()
        };
        state.sums.prefer(site, from_end);
        state.sums.prefer(site, lever);
        self.found += 1;
        Ok(true)
    }
}
