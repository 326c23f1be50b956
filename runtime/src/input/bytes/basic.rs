//! Changes that suit any format.

use super::{operands, range_within, Draft};
use crate::input::edit::{make_room, read_integer, replace, Short};

/// A byte that is random, or that the target is known to test for.
fn some_byte(draft: &mut Draft) -> u8 {
    match draft.dictionary.byte(draft.rng) {
        Some(byte) if draft.rng.one_in(2) && (byte.is_ascii() || !draft.is_text) => byte,
        _ if draft.is_text => super::text::some_ascii(draft.rng),
        _ => draft.rng.byte(),
    }
}

pub fn flip_bit(draft: &mut Draft) -> Option<()> {
    let at = draft.index()?;
    draft.input[at] ^= 1 << draft.rng.below(if draft.is_text { 7 } else { 8 });
    Some(())
}

pub fn set_byte(draft: &mut Draft) -> Option<()> {
    let at = draft.index()?;
    draft.input[at] = some_byte(draft);
    Some(())
}

/// Picks a field of some width and byte order, and changes its value.
fn change_integer(
    draft: &mut Draft,
    change: impl FnOnce(&mut Draft, u64, usize) -> u64,
) -> Option<()> {
    let len = *draft.rng.pick(&[1, 1, 2, 2, 2, 4, 4, 8])?;
    let mut at = draft.rng.below(draft.input.len().checked_sub(len)? + 1);
    if draft.rng.one_in(2) {
        at -= at % len.min(4);
    }
    let is_big_endian = draft.rng.one_in(2);
    let old = read_integer(&draft.input[at..at + len], is_big_endian);
    let new = change(draft, old, len);
    for (index, byte) in draft.input[at..at + len].iter_mut().enumerate() {
        *byte = (new >> (8 * if is_big_endian { len - 1 - index } else { index })) as u8;
    }
    Some(())
}

pub fn nudge_integer(draft: &mut Draft) -> Option<()> {
    change_integer(draft, |draft, old, _| {
        let step = 1 + draft.rng.skewed(32) as u64;
        if draft.rng.one_in(2) {
            old.wrapping_add(step)
        } else {
            old.wrapping_sub(step)
        }
    })
}

/// Sets a field to what could be a count, an offset, or a size at the edge of its type.
pub fn set_integer(draft: &mut Draft) -> Option<()> {
    change_integer(draft, |draft, _, len| match draft.rng.below(8) {
        0 | 1 => draft.rng.below(3) as u64,
        2 => draft.rng.skewed(64) as u64,
        3 | 4 => draft.rng.below(draft.input.len() + 1) as u64,
        5 => !(draft.rng.skewed(8) as u64),
        6 => (1 << (8 * len - 1)) - draft.rng.below(2) as u64,
        _ => (1 << draft.rng.below(8 * len)) + draft.rng.below(3) as u64 - 1,
    })
}

pub fn insert_bytes(draft: &mut Draft) -> Option<()> {
    let (at, len) = (draft.gap(), 1 + draft.rng.skewed(if draft.is_text { 2 } else { 16 }));
    make_room(draft.input, at..at, len);
    for at in at..at + len {
        draft.input[at] = some_byte(draft);
    }
    Some(())
}

/// How many times to repeat something: a few, and now and then very many.
fn some_count(draft: &mut Draft) -> usize {
    let most = if draft.max_len > 1024 || draft.rng.one_in(8) { draft.max_len } else { 12 };
    1 + draft.rng.skewed(most)
}

pub fn insert_run(draft: &mut Draft) -> Option<()> {
    let byte = if !draft.is_text && draft.rng.one_in(2) {
        *draft.rng.pick(&[0, 0, 1, 0xff])?
    } else {
        some_byte(draft)
    };
    let (at, len) = (draft.gap(), 2 * some_count(draft));
    make_room(draft.input, at..at, len).fill(byte);
    Some(())
}

/// A trimmed input ends where its parser does, so a change that makes that read on needs more.
pub fn extend(draft: &mut Draft) -> Option<()> {
    let (len, kind) = (draft.input.len() + 8 + draft.rng.skewed(128), draft.rng.below(3));
    for at in draft.input.len()..len.min(draft.max_len) {
        let repeated = at.checked_sub(4).map_or(0, |earlier| draft.input[earlier]);
        draft.input.push([0, draft.rng.byte(), repeated][kind]);
    }
    Some(())
}

pub fn randomize_range(draft: &mut Draft) -> Option<()> {
    let (range, is_zeroed) = (draft.range()?, !draft.is_text && draft.rng.one_in(3));
    for at in range.take(16) {
        draft.input[at] = if is_zeroed { 0 } else { some_byte(draft) };
    }
    Some(())
}

pub fn delete_range(draft: &mut Draft) -> Option<()> {
    let range = draft.range()?;
    make_room(draft.input, range, 0);
    Some(())
}

pub fn repeat_range(draft: &mut Draft) -> Option<()> {
    let range = draft.range()?;
    let times = some_count(draft).min(draft.max_len / range.len());
    make_room(draft.input, range.end..range.end, times * range.len());
    for time in 1..=times {
        draft.input.copy_within(range.clone(), range.start + time * range.len());
    }
    Some(())
}

pub fn insert_own_range(draft: &mut Draft) -> Option<()> {
    let (range, at) = (draft.range()?, draft.gap());
    insert_copy(draft.input, range, at);
    Some(())
}

pub fn insert_copy(input: &mut Vec<u8>, range: std::ops::Range<usize>, at: usize) {
    let len = range.len();
    make_room(input, at..at, len);
    // The part of the range at or after the gap has moved.
    let before = at.clamp(range.start, range.end);
    input.copy_within(range.start..before, at);
    input.copy_within(before + len..range.end + len, at + before - range.start);
}

pub fn overwrite_with_own_range(draft: &mut Draft) -> Option<()> {
    let range = draft.range()?;
    let to = draft.rng.below(draft.input.len() - range.len() + 1);
    draft.input.copy_within(range, to);
    Some(())
}

pub fn insert_other_range(draft: &mut Draft) -> Option<()> {
    let other = draft.other()?;
    let range = range_within(other.len(), draft.rng)?;
    draft.insert(&other[range]);
    Some(())
}

/// In a format of fixed fields, the same offset means the same thing in both inputs.
pub fn overwrite_with_other_range(draft: &mut Draft) -> Option<()> {
    let other = draft.other()?;
    let range = range_within(other.len(), draft.rng)?;
    match draft.input.get_mut(range.clone()) {
        Some(same) if !draft.is_text && draft.rng.one_in(2) => same.copy_from_slice(&other[range]),
        _ => draft.overwrite(&other[range]),
    }
    Some(())
}

pub fn insert_other(draft: &mut Draft) -> Option<()> {
    let other = draft.other()?;
    let at = [0, draft.input.len(), draft.gap(), draft.gap()][draft.rng.below(4)];
    replace(draft.input, at..at, other);
    Some(())
}

/// Keeps the head of one input and the tail of the other.
pub fn cross_over(draft: &mut Draft) -> Option<()> {
    let (other, cut) = (draft.other()?, draft.gap());
    let other_cut =
        if draft.rng.one_in(3) { cut.min(other.len()) } else { draft.rng.below(other.len()) };
    if draft.rng.one_in(3) {
        replace(draft.input, 0..cut, &other[..other_cut]);
    } else {
        draft.input.truncate(cut);
        draft.input.extend_from_slice(&other[other_cut..]);
    }
    Some(())
}

pub fn put_word(draft: &mut Draft) -> Option<()> {
    let word = draft.dictionary.word(draft.rng)?;
    if draft.rng.one_in(3) {
        draft.overwrite(word);
    } else {
        draft.insert(word);
    }
    Some(())
}

pub fn put_constant(draft: &mut Draft) -> Option<()> {
    let (number, width) = draft.dictionary.number(draft.rng)?;
    let needed = number.ilog2() as usize / 8 + 1;
    let len = if draft.is_text || draft.rng.one_in(2) {
        needed
    } else {
        needed.next_power_of_two().max(usize::from(width).min(4))
    };
    let bytes = Short::integer(number, len, draft.rng.one_in(2));
    if draft.rng.one_in(3) {
        draft.insert(&bytes);
    } else {
        draft.overwrite(&bytes);
    }
    Some(())
}

pub fn replace_operand(draft: &mut Draft) -> Option<()> {
    operands::random_edit(draft.trace, draft.input, draft.rng)?.apply(
        draft.input,
        draft.rng,
        draft.is_text,
    );
    Some(())
}
