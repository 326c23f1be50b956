//! Passes that lower integers in place, one at a time. [`together`] changes several at once.

mod field;
pub mod together;

pub use field::Field;

use super::search::{descend, stretch};
use super::subject::{PassResult, Subject};
use crate::base::sorted::sort_by_key;

/// A pass over the integers of a subject.
pub type NumberPass = fn(&mut dyn Subject, &[Field]) -> PassResult;

/// Below this, a search is about as cheap as recording comparisons.
const WORTH_A_TRACE: u128 = 256;

/// Attempts the best with some fields set to new values.
pub fn set(subject: &mut dyn Subject, changes: &[(Field, i128)]) -> PassResult<bool> {
    let mut candidate = subject.bytes().to_vec();
    for (field, value) in changes {
        field.write(&mut candidate, *value);
    }
    Ok(candidate != subject.bytes() && subject.attempt(candidate)?)
}

/// `magnitude` with the sign of `like`.
fn signed_like(magnitude: u128, like: i128) -> i128 {
    if like < 0 {
        (magnitude as i128).wrapping_neg()
    } else {
        magnitude as i128
    }
}

/// Attempts every one of `group` set to `value`.
fn set_all(subject: &mut dyn Subject, group: &[Field], value: i128) -> PassResult<bool> {
    let changes: Vec<_> = group.iter().map(|&field| (field, value)).collect();
    Ok(group.iter().all(|field| field.holds(value)) && set(subject, &changes)?)
}

/// Sets whole runs of numbers to zero.
pub fn zero_runs(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    let zero = |field: &Field| if field.holds(0) { 0 } else { field.base };
    let changes: Vec<_> = (fields.iter().map(|field| (*field, zero(field))))
        .filter(|(field, zero)| field.read(subject.bytes()) != *zero)
        .collect();
    if set(subject, &changes)? {
        return Ok(());
    }
    let mut at = 0;
    while at < changes.len() {
        let rest = &changes[at..];
        at += 1 + stretch(rest.len(), &mut |count| set(subject, &rest[..count]))?;
    }
    Ok(())
}

/// Brings each number as near to zero as a binary search can.
pub fn lower_each(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    let (before, mut comparisons) = (together::values(subject, fields), None);
    for field in fields {
        for small in [0, 1, -1, field.base] {
            if small.unsigned_abs() < field.read(subject.bytes()).unsigned_abs() {
                set_all(subject, &[*field], small)?;
            }
        }
        if field.read(subject.bytes()).unsigned_abs() >= WORTH_A_TRACE {
            let comparisons = comparisons.get_or_insert_with(|| subject.comparisons());
            jump_to_bound(subject, *field, comparisons)?;
        }
        lower_group(subject, &[*field])?;
    }
    together::hasten(subject, fields, &before)
}

/// Tries what the target compared the number with, since the least failing value is often there.
fn jump_to_bound(
    subject: &mut dyn Subject,
    field: Field,
    comparisons: &[(u64, u64)],
) -> PassResult {
    const MOST_BOUNDS: usize = 4;
    let value = field.read(subject.bytes());
    let operand = Field { width: field.width.min(8), signed: value < 0, base: 0, ..field };
    let mut bounds: Vec<u128> = (comparisons.iter())
        .flat_map(|&(a, b)| [(a, b), (b, a)])
        .filter(|&(ours, _)| operand.interpret(ours.into()) == value)
        .map(|(_, theirs)| operand.interpret(theirs.into()).unsigned_abs())
        .filter(|&bound| bound < value.unsigned_abs())
        .collect();
    sort_by_key(&mut bounds, |&bound| bound);
    bounds.dedup();
    for bound in bounds.into_iter().take(MOST_BOUNDS) {
        for magnitude in [bound, bound + 1] {
            if set_all(subject, &[field], signed_like(magnitude, value))? {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Lowers numbers that are equal, and keeps them equal.
fn lower_group(subject: &mut dyn Subject, group: &[Field]) -> PassResult {
    let value = group[0].read(subject.bytes());
    if value < 0 {
        set_all(subject, group, value.wrapping_neg())?;
    }
    let value = group[0].read(subject.bytes());
    let least = descend(value.unsigned_abs(), &mut |magnitude| {
        set_all(subject, group, signed_like(magnitude, value))
    })?;
    if value > 0 && least > 1 {
        set_all(subject, group, 1 - least as i128)?;
    }
    Ok(())
}

/// Lowers numbers whose failing values have gaps between them: flags, multiples, remainders.
pub fn lower_across_gaps(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    const SMALL: u128 = 16;
    for &field in fields {
        let size = |subject: &dyn Subject| field.read(subject.bytes()).unsigned_abs();
        let sign = field.read(subject.bytes());
        let lower = |subject: &mut dyn Subject, magnitude| {
            set_all(subject, &[field], signed_like(magnitude, sign))
        };
        for small in 0..size(subject).min(SMALL) as i128 {
            if set_all(subject, &[field], small)? || set_all(subject, &[field], -small)? {
                break;
            }
        }
        if size(subject) <= SMALL {
            continue;
        }
        for bit in (0..=size(subject).ilog2()).rev() {
            let cleared = size(subject) & !(1 << bit);
            lower(subject, cleared)?;
        }
        let round = [60, 64, 100, 128, 255, 256, 1000, 1024, 4096, 10_000];
        for stride in (2..=2 * SMALL).chain(round) {
            let start = size(subject);
            if start > stride && lower(subject, start - stride)? {
                descend(start / stride - 1, &mut |strides| {
                    lower(subject, start % stride + strides * stride)
                })?;
            }
        }
    }
    Ok(())
}

/// Steps through every smaller value of each number that is small enough for that.
pub fn lower_exhaustively(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    const MOST_ATTEMPTS: u128 = 512;
    let mut left = MOST_ATTEMPTS;
    for &field in fields {
        let value = field.read(subject.bytes());
        let Some(rest) = left.checked_sub(value.unsigned_abs()) else {
            continue;
        };
        left = rest;
        for magnitude in 0..value.unsigned_abs() {
            if set_all(subject, &[field], signed_like(magnitude, value))? {
                break;
            }
        }
    }
    Ok(())
}
