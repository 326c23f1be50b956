//! What one input may use and do.

use crate::common::failure::Detail;
use std::time::Duration;

/// The limits on one input. `None` is no limit.
#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Option<Duration>,
    pub memory: Option<u64>,
    pub allocation: Option<u64>,
    pub ignores_caught_panics: bool,
    pub detects_leaks: bool,
}

impl Limits {
    /// The breach, if so many bytes are too many.
    pub fn memory_breach(&self, used: u64) -> Option<Detail> {
        self.memory.filter(|&limit| used > limit).map(|limit| Detail::Memory { used, limit })
    }
}
