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
    let windows = input.windows(word.len().max(1)).enumerate();
    windows
        .filter(move |(_, window)| Some(&window[0]) == word.first() && window.iter().eq(word))
        .map(|(at, _)| at)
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
