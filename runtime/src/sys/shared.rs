//! Numbers that a process shares with its later forks.

use super::platform::Mapping;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// Some words, all zero at first.
pub struct Words {
    memory: Mapping,
    count: usize,
}

impl Words {
    pub fn new(count: usize) -> io::Result<Self> {
        Ok(Self { memory: Mapping::shared(size_of::<AtomicU64>() * count.max(1))?, count })
    }
}

impl std::ops::Deref for Words {
    type Target = [AtomicU64];

    fn deref(&self) -> &[AtomicU64] {
        // SAFETY: the mapping lives as long as `self`, and any bytes are valid for atomics.
        unsafe { std::slice::from_raw_parts(self.memory.address() as *const _, self.count) }
    }
}

/// Some flags, all off at first. Whoever sees one change sees what was written before.
pub struct Flags(Words);

impl Flags {
    pub fn new(count: usize) -> io::Result<Self> {
        Words::new(count).map(Self)
    }

    pub fn has(&self, flag: usize) -> bool {
        self.0[flag].load(SeqCst) != 0
    }

    /// Returns whether the flag was on.
    pub fn set(&self, flag: usize, is_on: bool) -> bool {
        self.0[flag].swap(is_on.into(), SeqCst) != 0
    }
}
