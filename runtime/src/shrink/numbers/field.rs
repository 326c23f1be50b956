//! Where an integer lies in an input, and how it is encoded.

use std::ops::Range;

/// An integer of up to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// The offset of its first byte.
    pub at: usize,
    /// Its length in bytes.
    pub width: usize,
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
    /// Whether it is in two's complement.
    pub signed: bool,
    /// What all zeros stand for, as in a range that starts elsewhere.
    pub base: i128,
}

impl Field {
    /// An unsigned integer that stands for itself.
    pub fn plain(at: usize, width: usize, big_endian: bool) -> Self {
        Self { at, width, big_endian, signed: false, base: 0 }
    }

    /// The offsets of its bytes.
    pub fn range(&self) -> Range<usize> {
        self.at..self.at + self.width
    }

    /// Its value in `bytes`.
    pub fn read(&self, bytes: &[u8]) -> i128 {
        let push = |raw: u128, &byte: &u8| raw << 8 | u128::from(byte);
        let bytes = bytes[self.range()].iter();
        self.interpret(if self.big_endian {
            bytes.fold(0, push)
        } else {
            bytes.rev().fold(0, push)
        })
    }

    /// The float that it holds, as its Debug text shows it.
    pub fn read_float(self, bytes: &[u8]) -> f64 {
        let bits = self.read(bytes);
        match self.width {
            4 => (f32::from_bits(bits as u32).to_string().parse()).unwrap_or(f64::NAN),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// What the low bytes of `raw` would stand for here.
    pub fn interpret(&self, raw: u128) -> i128 {
        let spare = 128 - 8 * self.width;
        if self.signed {
            (raw << spare) as i128 >> spare
        } else {
            ((raw << spare >> spare) as i128).wrapping_add(self.base)
        }
    }

    /// Stores `value`, wrapping around if it does not fit.
    pub fn write(&self, bytes: &mut [u8], value: i128) {
        let place = &mut bytes[self.range()];
        place.copy_from_slice(&value.wrapping_sub(self.base).to_le_bytes()[..self.width]);
        if self.big_endian {
            place.reverse();
        }
    }

    /// Whether `value` can be stored without wrapping around.
    pub fn holds(&self, value: i128) -> bool {
        self.interpret(value.wrapping_sub(self.base) as u128) == value
    }

    /// The greatest value that its bytes can hold.
    pub fn greatest(&self) -> i128 {
        self.interpret(u128::MAX >> (128 - 8 * self.width + usize::from(self.signed)))
    }
}
