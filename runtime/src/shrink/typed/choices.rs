//! Passes over the bytes that decide a value's shape: flags, counts and tags.

use super::layout::Layout;
use super::tree::replace_node;
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{spliced, PassResult, Subject};
use crate::shrink::value::{Token, Value};

/// The choices that are not the contents of a string.
fn choices(shrinker: &Shrinker, layout: &Layout) -> Vec<(usize, usize)> {
    let pieces = layout.outline.as_ref().map_or(&[][..], |outline| &outline.pieces);
    let is_text = |token: usize| {
        matches!(shrinker.value().tokens[token], Token::Text(_))
            && pieces.get(token).is_some_and(|piece| piece.bytes.is_empty())
    };
    let mut choices = layout.choices.clone();
    choices.retain(|&(_, token)| !is_text(token));
    choices
}

/// Deletes from one choice to a later one. This joins two lists, and takes entries out of maps.
pub fn delete_between_choices(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    const REACH: usize = 3;
    let mut offsets: Vec<usize> = choices(shrinker, layout).iter().map(|&(at, _)| at).collect();
    for index in (0..offsets.len()).rev() {
        for distance in 1..=REACH {
            let Some(&end) = offsets.get(index + distance) else {
                break;
            };
            let (start, size) = (offsets[index], shrinker.value().tokens.len());
            let candidate = spliced(shrinker.bytes(), start..end, &[]);
            if shrinker.attempt_if(candidate, &|value| value.tokens.len() < size)? {
                offsets.drain(index..index + distance);
                offsets[index..].iter_mut().for_each(|at| *at -= end - start);
                break;
            }
        }
    }
    Ok(())
}

/// Values for the byte at `at` that each give `token` another meaning, with the value they give.
fn alternatives(shrinker: &mut Shrinker, at: usize, token: usize) -> PassResult<Vec<(u8, Value)>> {
    let mut bytes = shrinker.bytes().to_vec();
    let own = bytes[at];
    let is_named = matches!(shrinker.value().tokens[token], Token::Open(..) | Token::Word(_));
    let tags = (4..=u8::MAX).step_by(4).filter(|_| is_named);
    let mut found: Vec<(u8, Value)> = Vec::new();
    for byte in (0..4).chain([own / 2, own.saturating_sub(1)]).chain(tags) {
        bytes[at] = byte;
        if let Some(value) = shrinker.decode(&bytes)? {
            if value != *shrinker.value() && found.iter().all(|(_, other)| *other != value) {
                found.push((byte, value));
            }
        }
    }
    Ok(found)
}

/// Makes each choice differently, with the numbers after it as they are or all zero.
pub fn choose_again(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    for (at, token) in choices(shrinker, layout) {
        for (byte, _) in alternatives(shrinker, at, token)? {
            let mut candidate = spliced(shrinker.bytes(), at..at + 1, &[byte]);
            if shrinker.attempt(candidate.clone())? {
                return Ok(());
            }
            for field in layout.integers.iter().filter(|field| field.at > at) {
                field.write(&mut candidate, if field.holds(0) { 0 } else { field.base });
            }
            if shrinker.attempt(candidate)? {
                return Ok(());
            }
        }
    }
    Ok(())
}

/// Turns each variant into others whose fields take more or fewer bytes.
pub fn change_variants(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    const MOST_KEPT: usize = 8;
    let Some(outline) = &layout.outline else {
        return Ok(());
    };
    for (at, token) in choices(shrinker, layout) {
        let Some(tag) = outline.pieces[token].index_of(at) else {
            continue;
        };
        let node = &outline.pieces[shrinker.value().node(token)];
        let mut bytes: Vec<u8> = node.iter().flat_map(|piece| piece.bytes.clone()).collect();
        for (byte, value) in alternatives(shrinker, at, token)? {
            if matches!(value.tokens.get(token), Some(Token::Open(..) | Token::Word(_))) {
                bytes[tag] = byte;
                for end in (tag + 1..=bytes.len()).take(1 + MOST_KEPT) {
                    if replace_node(shrinker, outline, token, &bytes[..end])?.is_some() {
                        return Ok(());
                    }
                }
            }
        }
    }
    Ok(())
}

/// Gives each number the first few encodings, in case it is picked from a table in any order.
pub fn pick_from_tables(shrinker: &mut Shrinker, layout: &Layout) -> PassResult {
    const ENTRIES: u8 = 16;
    for field in layout.integers.iter().filter(|field| field.width == 1) {
        for entry in 0..ENTRIES {
            shrinker.replace(field.range(), &[entry])?;
        }
    }
    Ok(())
}
