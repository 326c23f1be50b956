//! Runs single inputs, each alone in a fresh process.

use crate::cage::{Cage, Ending, Limits, Output};
use crate::Result;

/// Runs inputs in processes of their own, with their output captured.
pub struct Replayer {
    cage: Cage,
}

impl Replayer {
    pub fn new(limits: Limits) -> Result<Self> {
        Cage::new(limits, Output::Capture).map(|cage| Self { cage })
    }

    pub fn run(&mut self, input: &[u8]) -> Result<Ending> {
        self.cage.run(|target| _ = target.run(input), |_, _| {})
    }

    /// The most memory that the last run held.
    pub fn peak_bytes(&self) -> u64 {
        self.cage.peak_bytes
    }
}
