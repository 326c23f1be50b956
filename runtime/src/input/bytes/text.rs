//! Changes that know characters and numbers written out.

use super::Draft;
use crate::base::rng::Rng;
use crate::input::edit::{replace, Short};
use std::ops::Range;

/// Syntax is mostly punctuation and white space, so they are drawn more often than letters.
pub fn some_ascii(rng: &mut Rng) -> u8 {
    const SYNTAX: &[u8] = b"!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~   \n\n\t\r001";
    match rng.below(16) {
        0 => rng.byte() & 0x7f,
        1..8 => b' ' + rng.below(95) as u8,
        _ => SYNTAX[rng.below(SYNTAX.len())],
    }
}

/// A character beyond ASCII. Most assigned ones that are not ideographs come early or in a few
/// late blocks.
fn some_character(draft: &mut Draft) -> Option<char> {
    let rng = &mut *draft.rng;
    let code = match rng.below(16) {
        0..3 => 0x80 + rng.below(0x780),
        3..8 => 0x300 + rng.below(0x3100),
        8 => 0xf900 + rng.below(0x700),
        9 | 10 => rng.below(0x1_0000),
        11 => 0x1_0000 + rng.below(0x1_0000),
        12 => rng.skewed(0x11_0000),
        _ => draft.dictionary.number(rng)?.0 as usize % (1 << 32) + rng.skewed(32),
    };
    char::from_u32(code.try_into().ok()?)
}

pub fn put_character(draft: &mut Draft) -> Option<()> {
    let character = some_character(draft)?;
    let range = match draft.index() {
        Some(at) if draft.rng.one_in(3) => character_around(draft.input, at),
        _ => {
            let at = draft.gap();
            let start = character_around(draft.input, at).start;
            start..start
        }
    };
    replace(draft.input, range, character.encode_utf8(&mut [0; 4]).as_bytes());
    Some(())
}

/// Characters that belong together are neighbours in Unicode. Replaces one by a neighbour, or
/// adds the neighbour after it.
pub fn nudge_character(draft: &mut Draft) -> Option<()> {
    let from = draft.index()?;
    let at = (from..draft.input.len()).chain(0..from).find(|&at| !draft.input[at].is_ascii())?;
    let range = character_around(draft.input, at);
    let old = std::str::from_utf8(&draft.input[range.clone()]).ok()?.chars().next()?;
    let step = draft.rng.skewed(256) as i32 * if draft.rng.one_in(2) { 1 } else { -1 };
    let new = char::from_u32(u32::from(old).checked_add_signed(step)?)?;
    let range = if draft.rng.one_in(2) { range } else { range.end..range.end };
    replace(draft.input, range, new.encode_utf8(&mut [0; 4]).as_bytes());
    Some(())
}

fn character_around(input: &[u8], at: usize) -> Range<usize> {
    let is_start = |&at: &usize| input.get(at).is_none_or(|&byte| byte & 0xc0 != 0x80);
    (0..=at).rev().find(is_start).unwrap_or(0)
        ..(at + 1..input.len()).find(is_start).unwrap_or(input.len())
}

/// Replaces a run of digits by a number near a limit or of any size, or inserts one.
pub fn put_number(draft: &mut Draft) -> Option<()> {
    let from = draft.gap();
    let (input, rng) = (&mut *draft.input, &mut *draft.rng);
    let start = (from..input.len())
        .chain(0..from)
        .find(|&at| input[at].is_ascii_digit())
        .filter(|_| !rng.one_in(4));
    let range = start.map_or(from..from, |start| {
        start..start + input[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
    });
    let number = match rng.below(4) {
        0 => {
            (1_u128 << rng.pick(&[7, 8, 15, 16, 31, 32, 63, 64, 64, 127])?) + rng.below(3) as u128
                - 1
        }
        1 => (rng.next() >> rng.below(64)).into(),
        _ => rng.skewed(10_000) as u128,
    };
    let text = match rng.below(8) {
        0 => Short::formatted(format_args!("-{number}")),
        1 => Short::formatted(format_args!("{number:x}")),
        _ => Short::formatted(format_args!("{number}")),
    };
    replace(input, range, &text);
    Some(())
}

/// Removes the bytes that keep an input from being valid UTF-8.
#[inline]
pub fn drop_invalid(input: &mut Vec<u8>) {
    if input.is_ascii() || std::str::from_utf8(input).is_ok() {
        return;
    }
    let (mut read, mut written) = (0, 0);
    while let Some(chunk) = input[read..].utf8_chunks().next() {
        let (valid, invalid) = (chunk.valid().len(), chunk.invalid().len());
        input.copy_within(read..read + valid, written);
        read += valid + invalid;
        written += valid;
    }
    input.truncate(written);
}
