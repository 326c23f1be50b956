//! The small operations that changes to an input are made of.

use crate::base::rng::Rng;
use crate::sys::trace::MAX_TEXT;
use std::io::Write;
use std::ops::Range;

/// A few bytes, without allocation.
#[derive(Clone, Copy)]
pub struct Short {
    len: usize,
    bytes: [u8; MAX_TEXT],
}

impl Short {
    pub fn new(from: &[u8]) -> Self {
        let (len, mut bytes) = (from.len().min(MAX_TEXT), [0; MAX_TEXT]);
        bytes[..len].copy_from_slice(&from[..len]);
        Self { len, bytes }
    }

    pub fn formatted(text: std::fmt::Arguments) -> Self {
        let mut bytes = [0; MAX_TEXT];
        let mut free = &mut bytes[..];
        let _ = free.write_fmt(text);
        Self { len: MAX_TEXT - free.len(), bytes }
    }

    /// The low `len` bytes of `value`.
    pub fn integer(value: u64, len: usize, is_big_endian: bool) -> Self {
        let value = if is_big_endian { (value << (64 - 8 * len)).swap_bytes() } else { value };
        let mut bytes = [0; MAX_TEXT];
        bytes[..8].copy_from_slice(&value.to_le_bytes());
        Self { len, bytes }
    }
}

impl std::ops::Deref for Short {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len]
    }
}

/// The integer that up to eight bytes hold.
#[inline]
pub fn read_integer(bytes: &[u8], is_big_endian: bool) -> u64 {
    let big = bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
    if is_big_endian {
        big
    } else {
        big.swap_bytes() >> (64 - 8 * bytes.len())
    }
}

/// The offsets at which `word` occurs.
pub fn occurrences<'a>(input: &'a [u8], word: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || find(input, word, from).inspect(|at| from = at + 1))
}

/// Skips eight places at a time in which the word's first and last bytes do not both fit.
fn find(input: &[u8], word: &[u8], mut from: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let ends = [word.first()?, word.last()?].map(|&byte| ONES * u64::from(byte));
    let eight = |at: usize| Some(u64::from_le_bytes(*input.get(at..)?.first_chunk()?));
    loop {
        if let Some((firsts, lasts)) = eight(from).zip(eight(from + word.len() - 1)) {
            let misfits = firsts ^ ends[0] | lasts ^ ends[1];
            let skip =
                (misfits.wrapping_sub(ONES) & !misfits & ONES << 7).trailing_zeros() as usize / 8;
            from += skip;
            if skip == 8 {
                continue;
            }
        }
        if input.get(from..from + word.len())?.iter().eq(word) {
            return Some(from);
        }
        from += 1;
    }
}

/// A change to an input.
#[derive(Clone, Copy)]
pub enum Edit {
    Replace {
        at: usize,
        len: usize,
        with: Short,
    },
    /// Inserts filler, because the target wants more bytes than it got.
    Grow {
        at: usize,
        by: usize,
    },
}

impl Edit {
    pub fn apply(&self, input: &mut Vec<u8>, rng: &mut Rng, is_text: bool) {
        match *self {
            Edit::Replace { at, len, with } => replace(input, at..at + len, &with),
            Edit::Grow { at, by } => {
                // Varied bytes can be told apart when they turn up in later comparisons.
                let filler =
                    |rng: &mut Rng| if is_text { b'a' + rng.below(26) as u8 } else { rng.byte() };
                input.extend((0..by).map(|_| filler(rng)));
                input[at..].rotate_right(by);
            }
        }
    }
}

/// Replaces a range by some bytes, faster than `Vec::splice`.
#[inline]
pub fn replace(input: &mut Vec<u8>, range: Range<usize>, with: &[u8]) {
    make_room(input, range, with.len()).copy_from_slice(with);
}

/// Resizes a range to `len` bytes of any value, and returns it.
#[inline]
pub fn make_room(input: &mut Vec<u8>, range: Range<usize>, len: usize) -> &mut [u8] {
    let old_len = input.len();
    let new_len = old_len - range.len() + len;
    if new_len != old_len {
        input.resize(new_len.max(old_len), 0);
        input.copy_within(range.end..old_len, range.start + len);
        input.truncate(new_len);
    }
    &mut input[range.start..range.start + len]
}

/// How many bytes `arbitrary` takes for a length when so many are left. It takes them from the input's
/// end, with the highest first.
pub fn tail_length_width(left: usize) -> usize {
    match left {
        ..=256 => 1,
        257..=65_537 => 2,
        _ => 4,
    }
}

/// The sizes that `arbitrary` may divide such a length by, which are those of its elements.
pub const ELEMENT_SIZES: [usize; 5] = [1, 2, 4, 8, 16];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_occurrence_is_found_once() {
        let mut rng = Rng::new(1);
        for _ in 0..5000 {
            let [input, word] = [60, 5].map(|most| {
                Vec::from_iter((0..rng.below(most)).map(|_| [0, 1, 0x80, 0xff][rng.skewed(4)]))
            });
            let expected =
                (0..input.len()).filter(|&at| !word.is_empty() && input[at..].starts_with(&word));
            assert!(occurrences(&input, &word).eq(expected));
        }
    }
}
