//! An input as a sequence of decisions in time, and its variants with some of them drawn anew.

use crate::events::Input;
use std::ops::Range;

/// A failing input, and the random futures that a seed gives it.
pub struct History {
    input: Vec<u8>,
    /// The bits that a random byte may have.
    mask: u8,
    seed: u64,
}

impl History {
    pub fn new(input: &Input, seed: u64) -> Self {
        // A string ends at its first byte that is not UTF-8, which would make every byte matter.
        let is_text = input.debug.as_ref().is_some_and(|value| value.starts_with('"'));
        Self { input: input.bytes.clone(), mask: if is_text { 0x7f } else { 0xff }, seed }
    }

    /// The number of decisions.
    pub fn len(&self) -> usize {
        self.input.len()
    }

    /// What one decision is called.
    pub fn noun(&self) -> &'static str {
        "byte"
    }

    /// The number by which people know a decision.
    pub fn number(&self, at: usize) -> usize {
        at
    }

    /// What was decided.
    pub fn describe(&self, at: usize) -> String {
        describe_byte(self.input[at])
    }

    /// The input with the decisions in `redrawn` taken from one future. A future has one value for
    /// each decision, so two variants of it differ only where their ranges do.
    pub fn variant(&self, redrawn: Range<usize>, future: usize) -> Vec<u8> {
        let stream = mix(mix(self.seed) ^ future as u64);
        let mut input = self.input.clone();
        let mut word = [0; 8];
        for at in redrawn.clone() {
            if at % 8 == 0 || at == redrawn.start {
                word = mix(stream ^ (at / 8) as u64).to_le_bytes();
            }
            input[at] = word[at % 8] & self.mask;
        }
        input
    }

    /// The input with the smallest changes that there are to one decision.
    pub fn nudges(&self, at: usize) -> impl Iterator<Item = Vec<u8>> + '_ {
        (0..self.mask.count_ones()).map(move |bit| {
            let mut input = self.input.clone();
            input[at] ^= 1 << bit;
            input
        })
    }
}

/// A byte in hexadecimal, and as a character if it is one.
pub fn describe_byte(byte: u8) -> String {
    match byte {
        b' '..=b'~' => format!("{byte:#04x} '{}'", char::from(byte)),
        _ => format!("{byte:#04x}"),
    }
}

/// One step of SplitMix64.
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
