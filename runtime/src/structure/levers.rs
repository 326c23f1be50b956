//! Finds a word through which a sum can be set.

use super::influence::{Feeder, Influence};
use super::{Seals, Tracer};
use crate::base::rng::Rng;
use crate::base::sorted::sort_by_key;
use crate::executor::Halt;
use crate::input::bytes::sums::{Effect, Lever, Sums};
use crate::input::field::Field;
use crate::sys::trace::{Numbers, Trace};

/// A sum has more bytes to feed it than any one number has.
const LEAST_FEEDERS: usize = 9;
/// A lever must mend so many random changes.
const PROOFS: usize = 4;
const MOST_SUSPECTS: usize = 4;
/// A carry that goes round takes a second pull.
const PULLS: usize = 2;

/// The sides of the first check at a site that fails, or else of the last.
fn check_at(trace: &Trace, site: u32) -> Option<[u64; 2]> {
    let mut checks = trace.numbers.iter().filter(|it| it.site == site).filter_map(Numbers::sides);
    checks.clone().find(|[have, want]| have != want).or_else(|| checks.next_back())
}

/// Pulls a lever until the check at a site passes in the last run, and tells whether it does.
pub(super) fn pull(
    tracer: &mut dyn Tracer,
    input: &mut [u8],
    lever: &Lever,
    site: u32,
    mut check: [u64; 2],
) -> Result<bool, Halt> {
    for _ in 0..PULLS {
        let Some(()) = lever.pull(input, check) else { break };
        tracer.normalize(input);
        tracer.trace(input)?;
        match check_at(tracer.last(), site) {
            Some([have, want]) if have == want => return Ok(true),
            Some(now) if now != check => check = now,
            _ => break,
        }
    }
    Ok(false)
}

/// Looks for levers for the comparisons that many of an input's bytes feed.
pub fn discover(
    Seals { checksums, sums }: &mut Seals,
    tracer: &mut dyn Tracer,
    (input, Trace { numbers, .. }): (&[u8], &Trace),
    influence: &Influence,
    rng: &mut Rng,
) -> Result<(), Halt> {
    let keeps_failure = tracer.has_kept_failure().is_some();
    let is_suspect = |&(index, it): &(usize, &Numbers)| {
        // A minimized input may have left a sum few bytes, and there is time to look closely at one.
        let least = if keeps_failure { usize::from(it.width) + 2 } else { LEAST_FEEDERS };
        // A loop's own tests see each partial sum.
        influence.feeders[index].len() >= least.min(LEAST_FEEDERS)
            && numbers.iter().filter(|other| other.site == it.site).count() <= 2
    };
    let suspects = numbers.iter().enumerate().rev().filter(is_suspect).filter(|(_, it)| {
        // Only what the failing run has passed can stand between a variant and the failure.
        let is_of_use = |[have, want]: [u64; 2]| have == want || !keeps_failure;
        it.sides().is_some_and(is_of_use) && sums.is_open(it.site) && !checksums.has_site(it.site)
    });
    for (index, numbers) in Vec::from_iter(suspects.take(MOST_SUSPECTS)) {
        let mut feeders = influence.feeders[index].clone();
        // Those that feed little else come first, and among them those at either end.
        let ends = [feeders[0].at, feeders[feeders.len() - 1].at];
        sort_by_key(&mut feeders, |it| {
            (influence.reach[it.at], (it.at - ends[0]).min(ends[1] - it.at))
        });
        let mut test = Test { tracer, sums, rng, input, numbers, feeders: &feeders, found: 0 };
        test.additions()?;
        if test.found == 0 {
            test.flips(ends)?;
        }
        if test.found == 0 {
            sums.give_up(numbers.site);
        }
    }
    Ok(())
}

/// The search for the levers of one comparison.
struct Test<'a> {
    tracer: &'a mut dyn Tracer,
    sums: &'a mut Sums,
    rng: &'a mut Rng,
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

    fn additions(&mut self) -> Result<(), Halt> {
        // Where a failure is to be kept, most words will not do.
        let most = if self.tracer.has_kept_failure().is_some() { 32 } else { 3 };
        for &Feeder { at, slope } in
            self.feeders.iter().filter(|it| it.slope.unsigned_abs() == 1).take(most)
        {
            for field in self.fields(at) {
                if self.found < 2 && self.prove(field, Effect::Adds(slope))? {
                    break;
                }
            }
        }
        Ok(())
    }

    fn flips(&mut self, [first, last]: [usize; 2]) -> Result<(), Halt> {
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
                self.tracer.trace(&flipped)?;
                columns.push(difference(self.tracer.last()).map_or(0, |now| now ^ before));
            }
            if self.prove(field, Effect::of_flips(&columns))? {
                break;
            }
        }
        Ok(())
    }

    /// Whether the failure that is to be kept, if any, outlasts a change that this lever has mended.
    fn spares_failure(&mut self, lever: &Lever) -> Result<bool, Halt> {
        const MOST_TRIES: usize = 12;
        if self.tracer.has_kept_failure().is_none() {
            return Ok(true);
        }
        let (site, word) = (self.numbers.site, lever.field.range());
        let others = self.feeders.iter().filter(|it| !word.contains(&it.at));
        for other in others.step_by(self.feeders.len().div_ceil(MOST_TRIES)) {
            let mut input = self.input.to_vec();
            input[other.at] ^= 0xd5;
            self.tracer.trace(&input)?;
            let Some(check) = check_at(self.tracer.last(), site) else { continue };
            if !pull(self.tracer, &mut input, lever, site, check)? {
                break;
            }
            if self.tracer.has_kept_failure() == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Keeps a lever if it mends what changes to other bytes break, and a right sum sends the target another way.
    fn prove(&mut self, field: Field, effect: Effect) -> Result<bool, Halt> {
        let (lever, site) = (Lever { field, is_from_end: false, effect }, self.numbers.site);
        if !self.spares_failure(&lever)? {
            return Ok(false);
        }
        let others = Vec::from_iter(
            self.feeders.iter().filter(|it| !field.range().contains(&it.at)).take(4),
        );
        for _ in 0..PROOFS {
            let mut input = self.input.to_vec();
            others.iter().for_each(|it| input[it.at] = self.rng.byte());
            self.tracer.trace(&input)?;
            let Some(check) = check_at(self.tracer.last(), site) else { return Ok(false) };
            if !pull(self.tracer, &mut input, &lever, site, check)? {
                return Ok(false);
            }
            let path = self.tracer.last().path;
            for step in [1, -2] {
                field.add(&mut input, step);
                self.tracer.trace(&input)?;
                if self.tracer.last().path == path {
                    return Ok(false);
                }
            }
        }
        let from_end = Lever {
            field: Field { at: self.input.len() - field.at, ..field },
            is_from_end: true,
            ..lever.clone()
        };
        self.sums.prefer(site, from_end);
        self.sums.prefer(site, lever);
        self.found += 1;
        Ok(true)
    }
}
