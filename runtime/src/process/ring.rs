//! A bounded line of inputs in memory, from one worker to its supervisor. It takes no system call.

use crate::sys::shared::Words;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

const WORDS: u64 = 1 << 16;
/// How many words have been written and how many read, each in a cache line of its own.
const WRITTEN: usize = 0;
const READ: usize = 8;
const FIRST: usize = 16;

/// Each input is its length and then its bytes, in whole words.
pub struct Ring(Words);

impl Ring {
    pub fn new() -> std::io::Result<Self> {
        Words::new(FIRST + WORDS as usize).map(Self)
    }

    #[inline(always)]
    fn word(&self, count: u64) -> &AtomicU64 {
        &self.0[FIRST + (count % WORDS) as usize]
    }

    #[inline(always)]
    fn used(&self) -> u64 {
        self.0[WRITTEN].load(Acquire).wrapping_sub(self.0[READ].load(Acquire))
    }

    pub fn is_empty(&self) -> bool {
        self.used() == 0
    }

    #[inline(always)]
    pub fn has_room_for(&self, input: &[u8]) -> bool {
        self.used().saturating_add(2 + input.len() as u64 / 8) <= WORDS
    }

    /// Adds an input that there is room for.
    #[inline(always)]
    pub fn push(&self, input: &[u8]) {
        let (words, rest) = input.as_chunks();
        let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let mut written = self.0[WRITTEN].load(Relaxed);
        let mut write = |word| {
            self.word(written).store(word, Relaxed);
            written = written.wrapping_add(1);
        };
        write(input.len() as u64);
        words.iter().for_each(|word| write(u64::from_le_bytes(*word)));
        write(last);
        self.0[WRITTEN].store(written, Release);
    }

    /// Takes the oldest. A target that corrupts memory may have written here, and then all are lost.
    pub fn pop(&self) -> Option<Vec<u8>> {
        let (used, read) = (self.used(), self.0[READ].load(Relaxed));
        let len = self.word(read).load(Relaxed);
        let size = 2 + len / 8;
        let input = (size <= used && used <= WORDS).then(|| {
            let words = (1..size).map(|at| self.word(read.wrapping_add(at)).load(Relaxed));
            words.flat_map(u64::to_le_bytes).take(len as usize).collect()
        });
        self.0[READ].store(read.wrapping_add(if input.is_some() { size } else { used }), Release);
        input
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;
    use std::collections::VecDeque;

    #[test]
    fn what_there_was_room_for_comes_back_whole_and_in_order() {
        let (ring, mut rng, mut model) = (Ring::new().unwrap(), Rng::new(1), VecDeque::new());
        let mut refusals = 0;
        for _ in 0..4000 {
            let input = Vec::from_iter((0..rng.skewed(20_000)).map(|_| rng.byte()));
            if rng.one_in(3) {
                assert_eq!(ring.pop(), model.pop_front());
            } else if ring.has_room_for(&input) {
                ring.push(&input);
                model.push_back(input);
            } else {
                refusals += 1;
            }
        }
        assert!(refusals > 0 && std::iter::from_fn(|| ring.pop()).eq(model) && ring.is_empty());
    }

    #[test]
    fn a_length_that_was_written_over_empties_the_ring() {
        let ring = Ring::new().unwrap();
        ring.push(b"first");
        ring.word(0).store(u64::MAX, Relaxed);
        assert!(ring.pop().is_none() && ring.is_empty());
    }
}
