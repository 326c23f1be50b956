//! The end of an input, by which a hunted parser's target chooses its calls. The other side is the
//! harness's `hunt/source.rs`.

use super::protocol::{MOST_CHOICES, SEPARATOR};
use crate::common::escape::dictionary_word;
use std::ops::Range;

/// Where an input's choices are set off from its data.
pub fn separator(input: &[u8]) -> Option<Range<usize>> {
    let from = input.len().saturating_sub(MOST_CHOICES);
    let at = from + input[from..].windows(SEPARATOR.len()).position(|it| it == SEPARATOR)?;
    Some(at..at + SEPARATOR.len())
}

/// Some data, to be parsed by the parser at this place and not to be used further.
pub fn for_parser(data: &[u8], parser: usize) -> Vec<u8> {
    [data, SEPARATOR, &[parser as u8]].concat()
}

/// An input with more choices, which differ with the seed.
pub fn with_more(input: &[u8], seed: usize) -> Vec<u8> {
    let separator = if separator(input).is_some() { &[] } else { SEPARATOR };
    let choices =
        sha1_smol::Sha1::from(seed.to_le_bytes()).digest().bytes().map(|byte| byte & 0x7f);
    [input, separator, &choices].concat()
}

/// Words that give an input choices.
pub fn dictionary() -> String {
    let words = (0..24).map(|seed| with_more(b"", seed)[..SEPARATOR.len() + seed % 4 * 6].to_vec());
    words.map(|word| dictionary_word(&word) + "\n").collect()
}
