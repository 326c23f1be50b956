//! Solves a comparison for one of the bytes that feed it, as if it were linear.
//!
//! Operand replacement needs the operand to occur in the input, and in few places. This does not:
//! it reaches `offset + size <= len`, or one zero among hundreds.

use crate::base::sorted::sort_by_key;
use crate::input::bytes::goals::Goal;
use crate::input::edit::{read_integer, Edit, Short};
use crate::structure::influence::{distance, Influence};
use crate::sys::trace::Trace;

/// A goal that more bytes feed is a hash or a length, which no one byte settles.
const MAX_FEEDERS: usize = 24;

/// Lists edits that should meet a goal of `trace`, which is that of `input`.
pub fn solve(
    input: &[u8],
    trace: &Trace,
    influence: &Influence,
    goal: &Goal,
    edits: &mut Vec<Edit>,
) {
    let mut feeders = influence.feeders[goal.index].clone();
    let gap = distance(trace, trace.numbers[goal.index].site, goal);
    let Some(gap) = gap.filter(|_| feeders.len() <= MAX_FEEDERS) else { return };
    // The gentlest slopes are the low bytes of fields.
    sort_by_key(&mut feeders, |feeder| feeder.slope.unsigned_abs());
    for feeder in feeders.iter().take(4) {
        let steps = gap.wrapping_neg().wrapping_div(feeder.slope);
        for steps in [steps, steps.wrapping_add(1), steps.wrapping_sub(1)] {
            additions(input, feeder.at, steps, edits);
        }
    }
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
