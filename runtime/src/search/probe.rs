//! Finds which bytes of an input feed a comparison, by changing each in turn, and solves for them.
//!
//! Operand replacement needs the operand to occur in the input, and in few places. This does not:
//! it reaches `offset + size <= len`, or one zero among hundreds.

use super::evaluator::Evaluator;
use crate::base::sorted::sort_by_key;
use crate::executor::{Halt, Observe};
use crate::input::bytes::goals::Goal;
use crate::input::edit::{read_integer, Edit, Short};
use crate::sys::trace::{Against, Numbers, Trace, Tracing};

/// The longest input worth a traced run for each byte.
pub const MAX_LEN: usize = 1024;
/// A goal that more bytes feed is a hash or a length, which no one byte settles.
const MAX_FEEDERS: usize = 24;

/// A byte that feeds a goal, and how far the goal's gap moves when the byte goes up by one.
struct Feeder {
    at: usize,
    slope: i64,
}

/// Lists edits that should meet the goals of `trace`, which is that of `input`.
pub fn solve(
    evaluator: &mut Evaluator,
    input: &[u8],
    trace: &Trace,
    goals: &[Goal],
    edits: &mut Vec<Edit>,
) -> Result<(), Halt> {
    if goals.is_empty() {
        return Ok(());
    }
    let mut feeders: Vec<Vec<Feeder>> = goals.iter().map(|_| Vec::new()).collect();
    let mut changed = input.to_vec();
    for at in 0..input.len() {
        changed[at] ^= 1;
        evaluator.evaluate(&changed, Observe::traced(Tracing::Comparisons))?;
        changed[at] ^= 1;
        for (goal, feeders) in goals.iter().zip(&mut feeders) {
            let before = &trace.numbers[goal.index];
            let Some(after) = counterpart(&evaluator.seen.trace, goal.index, before.site) else {
                continue;
            };
            let moved = gap(after, goal).wrapping_sub(gap(before, goal));
            if moved != 0 {
                feeders.push(Feeder {
                    at,
                    slope: if input[at] & 1 == 0 { moved } else { moved.wrapping_neg() },
                });
            }
        }
    }
    for (goal, feeders) in
        goals.iter().zip(&mut feeders).filter(|(_, feeders)| feeders.len() <= MAX_FEEDERS)
    {
        // The gentlest slopes are the low bytes of fields.
        sort_by_key(feeders, |feeder| feeder.slope.unsigned_abs());
        for feeder in feeders.iter().take(4) {
            let steps =
                gap(&trace.numbers[goal.index], goal).wrapping_neg().wrapping_div(feeder.slope);
            for steps in [steps, steps.wrapping_add(1), steps.wrapping_sub(1)] {
                additions(input, feeder.at, steps, edits);
            }
        }
    }
    Ok(())
}

/// The same comparison in another run. Repeats are not logged, so it may have moved a little.
fn counterpart(trace: &Trace, index: usize, site: u32) -> Option<&Numbers> {
    let nearby = [0, 1, -1, 2, -2]
        .into_iter()
        .filter_map(|shift| trace.numbers.get(index.checked_add_signed(shift)?));
    nearby.into_iter().find(|numbers| numbers.site == site)
}

/// How far a comparison is from meeting a goal.
fn gap(numbers: &Numbers, goal: &Goal) -> i64 {
    let other = if let Against::Variable(other) = numbers.against { other } else { goal.want };
    let unused = 64 - 8 * u32::from(numbers.width);
    (numbers.value.wrapping_sub(other) << unused) as i64 >> unused
}

/// Adds `steps` to the integer whose low byte is at `at`, in either byte order.
fn additions(input: &[u8], at: usize, steps: i64, edits: &mut Vec<Edit>) {
    for (field, is_big_endian) in
        [(at..input.len().min(at + 8), false), (at.saturating_sub(7)..at + 1, true)]
    {
        let old = read_integer(&input[field.clone()], is_big_endian);
        let new = old.wrapping_add_signed(steps);
        edits.push(Edit::Replace {
            at: field.start,
            len: field.len(),
            with: Short::integer(new, field.len(), is_big_endian),
        });
        // Without a carry, both orders give the same.
        if (old ^ new) < 256 {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn an_addition_carries_in_both_byte_orders() {
        let (input, mut edits) = ([1, 0xff, 1], Vec::new());
        additions(&input, 1, 2, &mut edits);
        let apply = |edit: &Edit| {
            let mut input = input.to_vec();
            edit.apply(&mut input, &mut Rng::new(1), false);
            input
        };
        assert_eq!(edits.iter().map(apply).collect::<Vec<_>>(), [[1, 1, 2], [2, 1, 1]]);
    }
}
