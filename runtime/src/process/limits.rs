//! What one input may use and do.

use crate::common::failure::Detail;
use std::time::{Duration, Instant};

/// The limits on one input. `None` is no limit.
#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Option<Duration>,
    /// For the target's set-up, and for its exit handlers.
    pub set_up: Option<Duration>,
    pub memory: Option<u64>,
    pub allocation: Option<u64>,
    pub ignores_caught_panics: bool,
    pub detects_leaks: bool,
}

impl Limits {
    /// Tells whether a set-up that starts now has had its time.
    pub fn set_up_is_over(&self) -> impl FnMut() -> bool {
        let (limit, started) = (self.set_up, Instant::now());
        move || limit.is_some_and(|limit| started.elapsed() > limit)
    }

    /// The breach, if so many bytes are too many.
    pub fn memory_breach(&self, used: u64) -> Option<Detail> {
        self.memory.filter(|&limit| used > limit).map(|limit| Detail::Memory { used, limit })
    }
}
