//! Memory shared between the supervisor and one worker. It outlives the worker, so the current
//! input survives even SIGKILL.

use super::last_words::LastWords;
use super::platform::Mapping;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicU8, AtomicUsize, Ordering::Relaxed};

/// The largest input, in bytes.
pub const MAX_INPUT: usize = 64 << 20;

const INPUT_OFFSET: usize = size_of::<Header>().next_multiple_of(4096);

/// What a worker is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    SetUp,
    Engine,
    Target,
    CustomMutator,
    Finished,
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
    input_len: AtomicUsize,
    phase: AtomicU8,
    /// Set by the supervisor to end the work after the current run.
    pub stop: AtomicBool,
    pub last_words: LastWords,
}

impl Header {
    pub fn phase(&self) -> Phase {
        use Phase::*;
        let phases = [SetUp, Engine, Target, CustomMutator, Finished];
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
}

/// A header and room for one input.
pub struct Slot(Mapping);

impl Slot {
    pub fn new() -> std::io::Result<Self> {
        Mapping::shared(INPUT_OFFSET + MAX_INPUT).map(Self)
    }

    /// Makes it as new. No worker may be using it.
    pub fn reset(&mut self) {
        // SAFETY: the header is mapped, nothing borrows it, and zeros are valid for its atomics.
        unsafe { (self.0.address() as *mut Header).write_bytes(0, 1) }
    }

    /// Stores the current input, and returns the address of the stored copy.
    #[inline]
    pub(super) fn store_input(&self, input: &[u8]) -> *const u8 {
        assert!(input.len() <= MAX_INPUT);
        let copy = (self.0.address() + INPUT_OFFSET) as *mut u8;
        // SAFETY: the mapping has room, and only the worker writes to it.
        unsafe { copy.copy_from_nonoverlapping(input.as_ptr(), input.len()) };
        self.input_len.store(input.len(), Relaxed);
        copy
    }

    /// The last input of a worker that has ended.
    pub fn input(&self) -> Vec<u8> {
        let len = self.input_len.load(Relaxed).min(MAX_INPUT);
        // SAFETY: the range is mapped, and its only writer is gone.
        unsafe { std::slice::from_raw_parts((self.0.address() + INPUT_OFFSET) as *const u8, len) }
            .to_vec()
    }
}

impl std::ops::Deref for Slot {
    type Target = Header;

    fn deref(&self) -> &Header {
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        unsafe { &*(self.0.address() as *const Header) }
    }
}
