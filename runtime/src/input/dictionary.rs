//! Words worth inserting: the user's, and those that the target compares its input with.

use super::edit::occurrences;
use crate::base::hash::{digest, Seen};
use crate::base::rng::Rng;
use crate::sys::statics::Statics;
use crate::sys::trace::{Against, Trace};

const MAX_LEARNT: usize = 4096;

/// Words by origin, so that a flood of one kind does not drown another.
#[derive(Default)]
pub struct Dictionary {
    given: Vec<Box<[u8]>>,
    strings: Vec<Box<[u8]>>,
    /// Constants above a byte, with their widths.
    numbers: Vec<(u64, u8)>,
    bytes: Vec<u8>,
    seen_strings: Seen,
    seen_numbers: Seen,
    seen_sites: Sites,
    statics: Statics,
}

/// A set of code sites that may, rarely, claim to hold one that it does not.
struct Sites(Vec<u64>);

impl Default for Sites {
    fn default() -> Self {
        Self(vec![0; 1 << 14])
    }
}

impl Sites {
    fn insert(&mut self, site: u32) -> bool {
        let (word, bit) = (site as usize >> 8 & 0x3fff, 1 << (site >> 2 & 63));
        let is_new = self.0[word] & bit == 0;
        self.0[word] |= bit;
        is_new
    }
}

impl Dictionary {
    pub fn new(given: &[Vec<u8>]) -> Self {
        Self { given: given.iter().map(|word| word[..].into()).collect(), ..Self::default() }
    }

    /// Learns the constants of a run's comparisons.
    pub fn learn(&mut self, trace: &Trace, input: &[u8]) {
        for numbers in &trace.numbers {
            match numbers.against {
                Against::Constant(constant) if self.seen_sites.insert(numbers.site) => {
                    self.add_number(constant, numbers.width)
                }
                Against::Cases(cases) if self.seen_sites.insert(numbers.site) => {
                    cases.iter().for_each(|&case| self.add_number(case, numbers.width));
                }
                _ => {}
            }
        }
        for texts in &trace.texts {
            let sides = texts.sides();
            let is_static = texts.addresses.map(|address| self.statics.contains(address));
            for side in 0..2 {
                if is_static[side] {
                    self.add_static(texts.addresses[side], sides[side]);
                } else if !is_static[1 - side]
                    && occurs(input, sides[1 - side])
                    && !occurs(input, sides[side])
                {
                    // A table built at run time.
                    self.add_string(sides[side]);
                }
            }
        }
    }

    /// A comparison shows only as many bytes as its shorter side has. If the string is one of a
    /// static table, that gives all of it, and its neighbours too.
    fn add_static(&mut self, address: usize, shown: &[u8]) {
        match self.statics.take_table_of(address) {
            Some(table) => table.iter().for_each(|word| self.add_string(word)),
            None => self.add_string(shown),
        }
    }

    fn add_string(&mut self, word: &[u8]) {
        if self.strings.len() < MAX_LEARNT && self.seen_strings.insert(digest(word)) {
            self.strings.push(word.into());
        }
    }

    fn add_number(&mut self, number: u64, width: u8) {
        if self.numbers.len() < MAX_LEARNT && self.seen_numbers.insert(number) {
            match u8::try_from(number) {
                Ok(byte) => self.bytes.push(byte),
                Err(_) => self.numbers.push((number, width)),
            }
        }
    }

    pub fn word(&self, rng: &mut Rng) -> Option<&[u8]> {
        let is_given = self.strings.is_empty() || !self.given.is_empty() && rng.one_in(2);
        rng.pick(if is_given { &self.given } else { &self.strings }).map(|word| &**word)
    }

    /// A constant and its width in bytes.
    pub fn number(&self, rng: &mut Rng) -> Option<(u64, u8)> {
        rng.pick(&self.numbers).copied()
    }

    pub fn byte(&self, rng: &mut Rng) -> Option<u8> {
        rng.pick(&self.bytes).copied()
    }
}

fn occurs(input: &[u8], word: &[u8]) -> bool {
    occurrences(input, word).next().is_some()
}
