//! Picks, from a search's runs, those that the sanitized twin is to repeat.
//!
//! What it picks depends on the clock, so it lies below the search, which never hears of it.

use crate::process::ring::Ring;
use crate::sys::shared::{Flags, Words};
use crate::sys::watch::Watch;
use std::io;
use std::sync::atomic::Ordering::Relaxed;

/// The table of signatures has two to this power of bits.
const BITS: u32 = 22;

/// Where one job's runs through `unsafe` code wait.
pub struct Lines {
    /// Those that took a new set of the edges there.
    pub novel: Ring,
    /// Any others.
    pub samples: Ring,
}

/// What the supervisor and all its workers share.
pub struct Sieve {
    pub watch: Watch,
    pub lines: Vec<Lines>,
    seen: Words,
    /// How many runs a worker passes over between two that it looks at.
    gap: Words,
    set_up: Flags,
}

impl Sieve {
    pub fn new(watch: Watch, jobs: usize) -> io::Result<Self> {
        let mut lines = Vec::new();
        for _ in 0..jobs {
            lines.push(Lines { novel: Ring::new()?, samples: Ring::new()? });
        }
        Ok(Self {
            watch,
            lines,
            seen: Words::new(1 << (BITS - 6))?,
            gap: Words::new(1)?,
            set_up: Flags::new(1)?,
        })
    }

    /// A worker's side, unless nothing is watched. The counters must still be those of its set-up.
    pub fn sifter(&self, job: usize) -> Option<Sifter<'_>> {
        if self.watch.signature().is_some() {
            self.set_up.set(0, true);
        }
        let (lines, takes_any) = (&self.lines[job], self.has_unsafe_set_up());
        (self.watch.size() > 0).then_some(Sifter { sieve: self, lines, wait: 0, takes_any })
    }

    /// Whether the target's set-up has reached `unsafe` code.
    pub fn has_unsafe_set_up(&self) -> bool {
        self.set_up.has(0)
    }

    /// Has the workers pass over so many runs after each one that they look at.
    pub fn set_gap(&self, runs: u64) {
        self.gap[0].store(runs, Relaxed);
    }

    /// Takes note that so many novel runs have come in all. A table that filled up would hide new ones.
    pub fn age(&self, novel: u64) {
        if novel.is_multiple_of(1 << (BITS - 3)) {
            self.seen.iter().for_each(|word| word.store(0, Relaxed));
        }
    }
}

/// One worker's use of the sieve.
pub struct Sifter<'a> {
    sieve: &'a Sieve,
    lines: &'a Lines,
    wait: u64,
    /// Any run may use what an `unsafe` set-up has made.
    takes_any: bool,
}

impl Sifter<'_> {
    /// Looks at the run that has just ended, while its counters still stand. It makes no call, since the
    /// next run could see what that left on the stack.
    #[inline(always)]
    pub fn sift(&mut self, input: &[u8]) {
        if self.wait > 0 {
            self.wait -= 1;
            return;
        }
        let (Sieve { watch, seen, gap, .. }, Lines { novel, samples }) = (self.sieve, self.lines);
        self.wait = gap[0].load(Relaxed);
        let has_room = [novel.has_room_for(input), samples.has_room_for(input)];
        if has_room == [false; 2] {
            return;
        }
        let Some(signature) = watch.signature().or(self.takes_any.then_some(0)) else { return };
        let place = signature >> (u64::BITS - BITS);
        let (word, bit) = (&seen[place as usize / 64], 1 << (place % 64));
        if has_room[0] && word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
            novel.push(input);
        } else if has_room[1] {
            samples.push(input);
        }
    }
}
