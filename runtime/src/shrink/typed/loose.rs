//! Passes for strings that the outline could not place, such as a map's keys, which are printed
//! in another order than they are stored.

use super::layout::Layout;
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
    let front = shrinker.bytes().len().saturating_sub(lengths.len());
    let mut offsets: Vec<usize> = layout.choices.iter().map(|&(at, _)| at).collect();
    offsets.retain(|&at| at < front);
    if !delete_entries(shrinker, &offsets, front)? && !shorten(shrinker, &offsets, front)? {
        simplify(shrinker, &offsets)?;
    }
    Ok(())
}

/// A length is read modulo what is left of the input, so any deletion would change a large one.
fn spell_out_lengths(shrinker: &mut Shrinker, lengths: &[usize]) -> PassResult<bool> {
    let mut bytes = shrinker.bytes().to_vec();
    for at in (0..bytes.len()).rev().take(lengths.len()) {
        for &length in lengths {
            let candidate = spliced(&bytes, at..at + 1, &[length as u8]);
            if length < bytes[at].into() && shrinker.is_same_value(&candidate)? {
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
    let (before, whole) = (shrinker.bytes().to_vec(), shrinker.value().tokens.clone());
    for (index, &start) in offsets.iter().enumerate() {
        for &end in offsets[index + 1..].iter().take(LONGEST_ENTRY) {
            for first in front.saturating_sub(MOST_HIDDEN).max(end)..before.len() {
                for last in (first..before.len()).take(1 + MOST_HIDDEN) {
                    let contents =
                        before[first..=last].iter().map(|&length| usize::from(length) + 1);
                    let candidate = [&before[..start], &before[end..first], &before[last + 1..]];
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
    for length in front..before.len() {
        for &at in offsets {
            let deleted = stretch(usize::from(before[length]).min(front - at), &mut |count| {
                let mut candidate = spliced(&before, at..at + count, &[]);
                candidate[length - count] -= count as u8;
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
