//! The place of an integer in an input.

use super::edit::{read_integer, Short};
use std::ops::Range;

/// Where an integer of up to eight bytes is stored, and in which order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    pub at: usize,
    pub len: usize,
    pub is_big_endian: bool,
}

impl Field {
    /// The one whose lowest byte is at `low`, if an input of length `within` has room for it.
    pub fn with_low_byte(
        low: usize,
        len: usize,
        is_big_endian: bool,
        within: usize,
    ) -> Option<Self> {
        let at = if is_big_endian { (low + 1).checked_sub(len)? } else { low };
        (at + len <= within).then_some(Self { at, len, is_big_endian })
    }

    pub fn range(&self) -> Range<usize> {
        self.at..self.at + self.len
    }

    pub fn read(&self, input: &[u8]) -> u64 {
        read_integer(&input[self.range()], self.is_big_endian)
    }

    /// Stores as much of a value as fits.
    pub fn write(&self, input: &mut [u8], value: u64) {
        input[self.range()].copy_from_slice(&Short::integer(value, self.len, self.is_big_endian));
    }

    pub fn add(&self, input: &mut [u8], amount: i64) {
        self.write(input, self.read(input).wrapping_add_signed(amount));
    }
}
