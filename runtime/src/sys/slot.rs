//! Memory shared between the supervisor and one worker. It outlives the worker, so the current
//! input survives even SIGKILL.

use super::last_words::LastWords;
use super::platform::Mapping;
use std::sync::atomic::{
    AtomicBool, AtomicU32, AtomicU64, AtomicU8, Ordering::Relaxed, Ordering::SeqCst,
};

/// The largest input, in bytes.
pub const MAX_INPUT: usize = 64 << 20;

const INPUT_OFFSET: usize = size_of::<Header>().next_multiple_of(4096);

/// Inputs follow each other round a ring of this size, so the last few outlive a worker too. A
/// larger one would crowd the processor's cache.
const RING: usize = 128 << 10;
/// Each starts at a multiple of this, or its branches could depend on where it lies.
const ALIGNMENT: usize = 64;

/// The bits of [`Header::halts`].
const STOP: u8 = 1;
const HOLD: u8 = 2;
const PAUSE: u8 = 4;

/// What stands just before each input.
#[derive(Clone, Copy)]
#[repr(C)]
struct Label {
    len: u32,
    /// The offset of the input before, or zero.
    previous: u32,
}

/// What a worker is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    SetUp,
    Engine,
    Target,
    CustomMutator,
    Finished,
    /// The work is done, and the target's exit handlers run.
    TearDown,
}

/// Everything in a slot but the input. All zeros is the state before a worker starts.
#[repr(C)]
pub struct Header {
    /// Runs begun. The supervisor takes a count that stands still for a hang.
    pub runs: AtomicU64,
    pub rejected: AtomicU64,
    /// Runs of inputs that another process has run already. They do not count.
    pub repeats: AtomicU64,
    /// Set during such a run.
    pub is_repeating: AtomicBool,
    /// The offsets of the current input and of its end.
    input: [AtomicU32; 2],
    phase: AtomicU8,
    /// Why no further run is to be made.
    halts: AtomicU8,
    /// A lower limit on memory than the usual, or zero.
    pub allowance: AtomicU64,
    /// A lower limit on the time of a run than the usual, in milliseconds, or zero.
    pub short_limit: AtomicU64,
    /// Whether the process has lived through a panic.
    pub has_recovered: AtomicBool,
    /// Set during a run with breakpoints.
    pub has_breakpoints: AtomicBool,
    pub shuns_breakpoints: AtomicBool,
    /// Whether the process has ended itself, since a panic that it lived through has changed the target.
    pub is_spoilt: AtomicBool,
    /// Set by a worker that is waiting out a pause.
    is_resting: AtomicBool,
    pub last_words: LastWords,
}

impl Header {
    pub fn phase(&self) -> Phase {
        use Phase::*;
        let phases = [SetUp, Engine, Target, CustomMutator, Finished, TearDown];
        // A target that corrupts memory can write here too.
        *phases.get(usize::from(self.phase.load(Relaxed))).unwrap_or(&Target)
    }

    /// The runs begun, without those that repeat another process's.
    #[inline]
    pub fn counted_runs(&self) -> u64 {
        self.runs.load(Relaxed).saturating_sub(self.repeats.load(Relaxed))
    }

    pub fn enter(&self, phase: Phase) {
        self.phase.store(phase as u8, Relaxed);
    }

    /// Ends the work after the current run.
    pub fn stop(&self) {
        self.halts.fetch_or(STOP, Relaxed);
    }

    /// Keeps the current input in its place, since it has passed a limit.
    pub fn hold(&self) {
        self.halts.fetch_or(HOLD, Relaxed);
    }

    pub fn is_held(&self) -> bool {
        self.halts.load(Relaxed) & HOLD != 0
    }

    /// Has the worker wait before its next run, or go on. Tells whether it is waiting.
    pub fn pause(&self, is_paused: bool) -> bool {
        match is_paused {
            true => self.halts.fetch_or(PAUSE, SeqCst),
            false => self.halts.fetch_and(!PAUSE, SeqCst),
        };
        self.is_resting.load(SeqCst)
    }

    /// Whether it is stopped or held. This waits out a pause first.
    #[inline]
    pub fn is_halted(&self) -> bool {
        self.halts.load(Relaxed) != 0 && self.rest()
    }

    #[cold]
    fn rest(&self) -> bool {
        while self.halts.load(SeqCst) == PAUSE {
            self.is_resting.store(true, SeqCst);
            std::thread::sleep(std::time::Duration::from_micros(500));
            self.is_resting.store(false, SeqCst);
        }
        self.halts.load(SeqCst) & !PAUSE != 0
    }

    /// Makes room for another process, which carries the counts on.
    pub fn forget_death(&self) {
        self.last_words.clear();
        self.halts.fetch_and(!HOLD, Relaxed);
        self.allowance.store(0, Relaxed);
        self.has_recovered.store(false, Relaxed);
        self.has_breakpoints.store(false, Relaxed);
        self.is_spoilt.store(false, Relaxed);
        self.is_resting.store(false, Relaxed);
        self.input.iter().for_each(|offset| offset.store(0, Relaxed));
    }
}

/// A header and room for the longest input.
pub struct Slot(Mapping);

impl Slot {
    pub fn new() -> std::io::Result<Self> {
        Mapping::shared(INPUT_OFFSET + ALIGNMENT + MAX_INPUT).map(Self)
    }

    /// Makes it as new. No worker may be using it.
    pub fn reset(&mut self) {
        // SAFETY: the header is mapped, nothing borrows it, and zeros are valid for its atomics.
        unsafe {
            (self.0.address() as *mut u8).write_bytes(0, std::mem::offset_of!(Header, last_words))
        }
        self.last_words.clear();
    }

    /// Stores the current input, and returns the address of the stored copy.
    #[inline]
    pub(super) fn store_input(&self, input: &[u8]) -> *const u8 {
        assert!(input.len() <= MAX_INPUT);
        // An array's `map` would be two calls in every run.
        let (previous, end) = (self.input[0].load(Relaxed), self.input[1].load(Relaxed));
        let next = (end as usize + size_of::<Label>() + ALIGNMENT - 1) & !(ALIGNMENT - 1);
        let at = if next + input.len() <= RING { next } else { ALIGNMENT };
        let copy = (self.0.address() + INPUT_OFFSET + at) as *mut u8;
        // SAFETY: the mapping has room, and only the worker writes to it.
        unsafe {
            copy.cast::<Label>().sub(1).write(Label { len: input.len() as u32, previous });
            copy.copy_from_nonoverlapping(input.as_ptr(), input.len());
        }
        self.input[0].store(at as u32, Relaxed);
        self.input[1].store((at + input.len()) as u32, Relaxed);
        copy
    }

    /// The input at an offset, and the offset of the one before. The target may have written over both.
    fn stored(&self, at: usize) -> Option<(Vec<u8>, usize)> {
        let start = (self.0.address() + INPUT_OFFSET + at) as *const u8;
        let room = (ALIGNMENT + MAX_INPUT).checked_sub(at).filter(|_| at >= ALIGNMENT)?;
        // SAFETY: the label and that much room are mapped.
        unsafe {
            let label = start.cast::<Label>().sub(1).read_unaligned();
            let input = std::slice::from_raw_parts(start, room).get(..label.len as usize)?;
            Some((input.to_vec(), label.previous as usize))
        }
    }

    /// The last input of a worker that has ended, or that is stuck on it.
    pub fn input(&self) -> Vec<u8> {
        self.stored(self.input[0].load(Relaxed) as usize).unwrap_or_default().0
    }

    /// As many of the inputs before that as are still whole, oldest first.
    pub fn recent_inputs(&self) -> Vec<Vec<u8>> {
        let [mut at, end] = self.input.each_ref().map(|offset| offset.load(Relaxed) as usize);
        let (mut inputs, mut has_wrapped) = (Vec::new(), false);
        while let Some((input, previous)) = self.stored(at) {
            inputs.push(input);
            let wraps = previous >= at;
            if wraps && has_wrapped || (wraps || has_wrapped) && previous < end + size_of::<Label>()
            {
                break;
            }
            (at, has_wrapped) = (previous, has_wrapped || wraps);
        }
        inputs.reverse();
        inputs.pop();
        inputs
    }
}

impl std::ops::Deref for Slot {
    type Target = Header;

    fn deref(&self) -> &Header {
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        unsafe { &*(self.0.address() as *const Header) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn the_recent_inputs_are_the_last_ones_whole_and_in_order() {
        let (slot, mut rng, mut all) = (Slot::new().unwrap(), Rng::new(1), Vec::new());
        assert!(slot.input().is_empty() && slot.recent_inputs().is_empty());
        for round in 0..1500 {
            let bits = if rng.one_in(100) { 18 } else { rng.below(13) };
            let input = vec![round as u8; rng.below(1 << bits)];
            assert!((slot.store_input(&input) as usize).is_multiple_of(ALIGNMENT));
            let recent = slot.recent_inputs();
            assert!(slot.input() == input && all.ends_with(&recent));
            all.push(input);
        }
        (0..5000).for_each(|_| _ = slot.store_input(b"short"));
        assert!(slot.recent_inputs().len() > 2000);
    }
}
