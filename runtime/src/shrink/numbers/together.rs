//! Passes for numbers that depend on each other, so that none can be lowered alone.

use super::{lower_group, set, signed_like, Field};
use crate::base::sorted::sort_by_key;
use crate::shrink::search::{bisect, descend};
use crate::shrink::subject::{PassResult, Subject};

/// How many following numbers each one is paired with.
const NEIGHBOURS: usize = 8;

/// The value of each field.
pub fn values(subject: &dyn Subject, fields: &[Field]) -> Vec<i128> {
    let read = |field: &Field| field.read(subject.bytes());
    fields.iter().map(read).collect()
}

/// The different values of `fields`, ascending.
pub fn distinct_values(subject: &dyn Subject, fields: &[Field]) -> Vec<i128> {
    let mut values = values(subject, fields);
    sort_by_key(&mut values, |&value| value);
    values.dedup();
    values
}

/// Where numbers have moved only a little since `before`, others may be holding them back. Moves those too: by
/// the same steps again, by equal steps, or in proportion.
pub fn hasten(subject: &mut dyn Subject, fields: &[Field], before: &[i128]) -> PassResult {
    const LITTLE: i128 = 16;
    let now = values(subject, fields);
    let step_of = |at: usize| {
        let step = before[at].wrapping_sub(now[at]);
        (now[at].checked_div(step)? >= LITTLE).then_some((fields[at], now[at], step))
    };
    let steps = Vec::from_iter((0..fields.len()).filter_map(step_of));
    let is_near =
        |value: i128| steps.iter().any(|it| it.1.abs_diff(value) <= (it.1 / LITTLE).unsigned_abs());
    let near = fields.iter().zip(&now).filter(|it| is_near(*it.1));
    let equal_steps = Vec::from_iter(near.map(|(&field, &value)| (field, value, value.signum())));
    for steps in [&equal_steps, &steps] {
        if steps.len() > 1 && values(subject, fields) == now {
            slide(subject, steps)?;
        }
    }
    keep_ratios(subject, &Vec::from_iter(steps.iter().map(|it| it.0)))
}

/// Takes from each number, which has the value given, as many of its steps as can be.
fn slide(subject: &mut dyn Subject, steps: &[(Field, i128, i128)]) -> PassResult {
    let most = steps.iter().map(|(_, value, step)| value / step).min().unwrap_or(0);
    descend(most as u128, &mut |left| {
        let moved = |&(field, value, step): &(Field, i128, i128)| {
            (field, value - (most - left as i128) * step)
        };
        set(subject, &Vec::from_iter(steps.iter().map(moved)))
    })
    .map(drop)
}

/// Lowers two numbers while one stays a small multiple of the other, give or take a constant.
pub fn keep_ratios(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    keep_proportions(subject, fields)?;
    pairs(fields).try_for_each(|(first, second)| keep_proportions(subject, &[first, second]))
}

/// The same for all the large numbers at once.
fn keep_proportions(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    const LARGE: u128 = 64;
    const MOST_PARTS: u32 = 16;
    let mut large = Vec::from_iter(fields.iter().copied().zip(values(subject, fields)));
    large.retain(|it| (LARGE..=i128::MAX as u128).contains(&it.1.unsigned_abs()));
    let Some(least) = large.iter().map(|it| it.1.abs()).min().filter(|_| large.len() > 1) else {
        return Ok(());
    };
    // The simplest fractions that are close to their ratios.
    let share = |value: i128, parts: u32| value as f64 / least as f64 * f64::from(parts);
    let is_close = |&parts: &u32| {
        large.iter().all(|it| (share(it.1, parts).round() - share(it.1, parts)).abs() < 0.02)
    };
    let Some(parts) = (1..=MOST_PARTS).find(is_close) else { return Ok(()) };
    slide(
        subject,
        &Vec::from_iter(
            large.iter().map(|&(field, value)| (field, value, share(value, parts).round() as i128)),
        ),
    )
}

/// Lowers each set of equal numbers as one.
pub fn lower_equals(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    for value in distinct_values(subject, fields) {
        let mut group = fields.to_vec();
        group.retain(|field| field.read(subject.bytes()) == value);
        if group.len() > 1 && value != 0 {
            lower_group(subject, &group)?;
        }
    }
    Ok(())
}

/// Lowers all the numbers at once, keeping their order, or their differences.
pub fn lower_all(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    let map = |subject: &mut dyn Subject, from: &[i128], to: &dyn Fn(i128) -> i128| {
        let changes = fields.iter().zip(from).map(|(&field, &value)| (field, to(value)));
        set(subject, &changes.collect::<Vec<_>>())
    };
    let (before, sorted) = (values(subject, fields), distinct_values(subject, fields));
    map(subject, &before, &|value| sorted.partition_point(|&other| other < value) as i128)?;

    let before = values(subject, fields);
    let nonzero = before.iter().filter(|&&value| value != 0);
    if let Some(&nearest) = nonzero.min_by_key(|value| value.unsigned_abs()) {
        descend(nearest.unsigned_abs(), &mut |left| {
            let shift = nearest.wrapping_sub(signed_like(left, nearest));
            map(subject, &before, &|value| match value {
                0 => 0,
                _ => value.wrapping_sub(shift),
            })
        })?;
    }
    Ok(())
}

/// Exchanges two equal sets of numbers, or two single numbers, to put the simpler first.
pub fn swap_values(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    for (first, second) in pairs(fields) {
        let (a, b) = (first.read(subject.bytes()), second.read(subject.bytes()));
        let is_simpler = (b.unsigned_abs(), b < 0) < (a.unsigned_abs(), a < 0);
        if is_simpler && !set(subject, &[(first, b), (second, a)])? {
            let renamed = fields.iter().filter_map(|&field| match field.read(subject.bytes()) {
                value if value == a => Some((field, b)),
                value if value == b => Some((field, a)),
                _ => None,
            });
            let renamed: Vec<_> = renamed.collect();
            set(subject, &renamed)?;
        }
    }
    Ok(())
}

/// Lowers a number while a later one makes up for it: the same sum, difference or exclusive or.
pub fn move_amounts(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    let partners: [fn(i128, i128, i128) -> i128; 3] = [
        |old, new, other| other.wrapping_add(old.wrapping_sub(new)),
        |old, new, other| other.wrapping_sub(old.wrapping_sub(new)),
        |old, new, other| other ^ old ^ new,
    ];
    for (first, second) in pairs(fields) {
        for partner in partners {
            let (a, b) = (first.read(subject.bytes()), second.read(subject.bytes()));
            let size = a.unsigned_abs();
            let mut lower = |magnitude| {
                let new = signed_like(magnitude, a);
                Ok(first.holds(new) && set(subject, &[(first, new), (second, partner(a, new, b))])?)
            };
            if size > 0 && !lower(0)? && size > 1 && !lower(1)? && lower(size - 1)? {
                bisect(size - 1, 1, &mut lower)?;
            }
        }
    }
    Ok(())
}

/// Lowers a number while a later one jumps, for relations that are not sums.
pub fn trade(subject: &mut dyn Subject, fields: &[Field]) -> PassResult {
    for (first, second) in pairs(fields) {
        let (a, b) = (first.read(subject.bytes()), second.read(subject.bytes()));
        if a == 0 {
            continue;
        }
        let nearer = a - a.signum();
        let options = [
            (0, 0),
            (a.wrapping_neg(), b.wrapping_neg()),
            (a.wrapping_neg(), !b),
            (a, a.wrapping_mul(2).wrapping_sub(b)),
            (1, a.wrapping_mul(b)),
            (a / 2, b / 2),
            (a / 2, b.wrapping_mul(2)),
            (0, b.wrapping_add(1)),
            (nearer, b.wrapping_mul(2)),
            (nearer, second.greatest()),
        ];
        for (new_a, new_b) in options {
            if first.holds(new_a) && set(subject, &[(first, new_a), (second, new_b)])? {
                lower_group(subject, &[first])?;
                break;
            }
        }
    }
    Ok(())
}

/// Each field with its next few, and with the last, where a checksum or a total tends to be.
fn pairs(fields: &[Field]) -> impl Iterator<Item = (Field, Field)> + '_ {
    fields.iter().enumerate().flat_map(|(at, &first)| {
        let later = &fields[at + 1..];
        let last = later.iter().skip(NEIGHBOURS).last();
        let partners = later.iter().take(NEIGHBOURS).chain(last);
        partners.map(move |&second| (first, second))
    })
}
