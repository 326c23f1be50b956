//! Passes for strings that the outline could not place, such as a map's keys, which are printed
//! in another order than they are stored.

use super::layout::Layout;
use crate::input::edit::{read_integer, tail_length_width, Short};
use crate::shrink::order::Alphabet;
use crate::shrink::search::{descend, stretch};
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{spliced, PassResult, Subject};
use crate::shrink::value::{Token, Value};

/// The longest entry that is deleted along with its string's length.
const LONGEST_ENTRY: usize = 32;

/// Deletes, shortens and simplifies such strings, whose lengths are the input's last bytes.
pub fn shrink_loose_texts(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    let lengths: Vec<usize> = shrinker.value().texts().map(str::len).collect();
    let placed = layout.outline.as_ref().map_or(0, |outline| outline.placed_texts());
    let is_loose = placed < lengths.len() || placed > 0 && shrinker.value().has_set();
    if !is_loose || !spell_out_lengths(shrinker, &lengths)? {
        return Ok(());
    }
    let front = shrinker.bytes().len().saturating_sub(lengths.len() * width(shrinker));
    let mut offsets: Vec<usize> = layout.choices.iter().map(|&(at, _)| at).collect();
    offsets.retain(|&at| at < front);
    if !delete_entries(shrinker, &offsets, front)? && !shorten(shrinker, &offsets, front)? {
        simplify(shrinker, &offsets)?;
    }
    Ok(())
}

/// The bytes of each length.
fn width(shrinker: &Shrinker) -> usize {
    tail_length_width(shrinker.bytes().len())
}

fn length_at(bytes: &[u8], at: usize, width: usize) -> usize {
    read_integer(&bytes[at..at + width], true) as usize
}

fn with_length(bytes: &[u8], at: usize, width: usize, length: usize) -> Vec<u8> {
    spliced(bytes, at..at + width, &Short::integer(length as u64, width, true))
}

/// A length is read modulo what is left of the input, so any deletion would change a large one.
fn spell_out_lengths(shrinker: &mut Shrinker, lengths: &[usize]) -> PassResult<bool> {
    let (mut bytes, width) = (shrinker.bytes().to_vec(), width(shrinker));
    let end = bytes.len();
    for at in (1..=lengths.len()).map_while(|index| end.checked_sub(index * width)) {
        for &length in lengths {
            let candidate = with_length(&bytes, at, width, length);
            if length < length_at(&bytes, at, width) && shrinker.is_same_value(&candidate)? {
                bytes = candidate;
            }
        }
    }
    shrinker.restate(bytes)
}

/// Whether `part` is `whole` with some tokens left out.
fn is_part_of(part: &Value, whole: &[Token]) -> bool {
    let mut rest = whole.iter();
    part.tokens.iter().all(|token| rest.any(|other| other == token))
}

/// An entry may have to go together with others of the same key, which it hides.
fn delete_entries(shrinker: &mut Shrinker, offsets: &[usize], front: usize) -> PassResult<bool> {
    const MOST_HIDDEN: usize = 4;
    let width = width(shrinker);
    let (before, whole) = (shrinker.bytes().to_vec(), shrinker.value().tokens.clone());
    for (index, &start) in offsets.iter().enumerate() {
        for &end in offsets[index + 1..].iter().take(LONGEST_ENTRY) {
            let fields =
                front.saturating_sub(MOST_HIDDEN * width)..(before.len() + 1).saturating_sub(width);
            for first in fields.clone().step_by(width).filter(|&first| first >= end) {
                for last in (first..fields.end).step_by(width).take(1 + MOST_HIDDEN) {
                    let contents =
                        (first..=last).step_by(width).map(|at| length_at(&before, at, width) + 1);
                    let candidate =
                        [&before[..start], &before[end..first], &before[last + width..]];
                    if contents.sum::<usize>() <= end - start
                        && shrinker
                            .attempt_if(candidate.concat(), &|value| is_part_of(value, &whole))?
                    {
                        return Ok(true);
                    }
                }
            }
        }
    }
    Ok(false)
}

fn shorten(shrinker: &mut Shrinker, offsets: &[usize], front: usize) -> PassResult<bool> {
    let (before, size) = (shrinker.bytes().to_vec(), shrinker.value().tokens.len());
    let width = width(shrinker);
    for field in (front..(before.len() + 1).saturating_sub(width)).step_by(width) {
        let length = length_at(&before, field, width);
        for &at in offsets {
            let deleted = stretch(length.min(front - at), &mut |count| {
                let shorter = with_length(&before, field, width, length - count);
                let candidate = spliced(&shorter, at..at + count, &[]);
                shrinker.attempt_if(candidate, &|value| value.tokens.len() == size)
            })?;
            if deleted > 0 {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn simplify(shrinker: &mut Shrinker, offsets: &[usize]) -> PassResult {
    let size = shrinker.value().tokens.len();
    for &at in offsets {
        let width = shrinker.bytes()[at].leading_ones() as usize;
        if width > 1 && at + width <= shrinker.bytes().len() {
            shrinker.replace(at..at + width, &vec![Alphabet::Text.byte(0); width])?;
        }
        descend(Alphabet::Text.rank(shrinker.bytes()[at]).into(), &mut |rank| {
            let candidate =
                spliced(shrinker.bytes(), at..at + 1, &[Alphabet::Text.byte(rank as u8)]);
            shrinker.attempt_if(candidate, &|value| value.tokens.len() == size)
        })?;
    }
    Ok(())
}
