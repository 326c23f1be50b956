//! A thread's return addresses, in a form that shared memory and signal handlers can use.

use super::platform::faults;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// So many are kept of each end of a deeper stack.
const HALF: usize = 128;
/// A walk takes about a microsecond a frame.
const MOST_WALKED: usize = 1 << 14;

/// The innermost and the outermost frames of a stack.
#[repr(C)]
pub struct Stack {
    depth: AtomicUsize,
    frames: [AtomicUsize; 2 * HALF],
}

/// The outer half is a ring.
fn place(depth: usize) -> usize {
    depth.min(HALF + depth % HALF)
}

impl Stack {
    pub(super) const fn new() -> Self {
        Self { depth: AtomicUsize::new(0), frames: [const { AtomicUsize::new(0) }; 2 * HALF] }
    }

    pub(super) fn clear(&self) {
        self.depth.store(0, Relaxed);
    }

    /// Takes in this thread's stack.
    pub(super) fn capture(&self) {
        self.walk(MOST_WALKED);
    }

    /// Takes in only its innermost frames, for one that has overflowed.
    pub(super) fn capture_top(&self) {
        self.walk(2 * HALF);
    }

    fn walk(&self, most: usize) {
        self.clear();
        faults::walk_stack(&mut |address| self.push(address) < most);
    }

    /// Adds an outer frame, and gives the depth.
    pub(super) fn push(&self, address: usize) -> usize {
        let depth = self.depth.load(Relaxed);
        self.frames[place(depth)].store(address, Relaxed);
        self.depth.store(depth + 1, Relaxed);
        depth + 1
    }

    /// Innermost first.
    pub fn addresses(&self) -> Vec<usize> {
        let depth = self.depth.load(Relaxed);
        let kept = (0..depth.min(HALF)).chain(depth.saturating_sub(HALF).max(HALF)..depth);
        kept.map(|depth| self.frames[place(depth)].load(Relaxed)).collect()
    }
}

/// How many stacks a [`Samples`] holds.
pub const SAMPLES: usize = 24;

/// The last few of some stacks.
#[repr(C)]
pub struct Samples {
    count: AtomicUsize,
    stacks: [Stack; SAMPLES],
}

impl Samples {
    pub fn clear(&self) {
        self.count.store(0, Relaxed);
    }

    /// How many have been added.
    pub fn count(&self) -> usize {
        self.count.load(Relaxed)
    }

    /// Adds this thread's stack.
    pub(super) fn add(&self) {
        self.stacks[self.count() % SAMPLES].capture();
        self.count.fetch_add(1, Relaxed);
    }

    pub fn stacks(&self) -> Vec<Vec<usize>> {
        self.stacks.iter().take(self.count()).map(Stack::addresses).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deep_stack_keeps_both_its_ends_in_order() {
        for depth in [0, 1, HALF, 2 * HALF - 1, 2 * HALF, 2 * HALF + 1, 1000] {
            let stack = Stack::new();
            (0..depth).for_each(|address| _ = stack.push(address));
            let ends: Vec<usize> =
                (0..depth).filter(|at| *at < HALF || at + HALF >= depth).collect();
            assert_eq!(stack.addresses(), ends);
        }
    }
}
