//! Runs single inputs, each alone in a process of its own.

use crate::cage::{Cage, Ending, Limits, Output};
use crate::fork_server::ForkServer;
use crate::sys::process;
use crate::Result;

/// Runs inputs in processes of their own, with their output captured.
pub struct Replayer {
    cage: Cage,
    server: Option<ForkServer>,
}

impl Replayer {
    /// One that runs the target's set-up afresh for each input.
    pub fn new(limits: Limits) -> Result<Self> {
        Cage::new(limits, Output::Capture).map(|cage| Self { cage, server: None })
    }

    /// From now on, runs inputs in forks of one initialised target. Returns false if it cannot.
    pub fn share_set_up(&mut self) -> bool {
        self.server = ForkServer::start(self.cage.limits());
        self.server.is_some()
    }

    /// Runs one input to its end.
    pub fn run(&mut self, input: &[u8]) -> Result<Ending> {
        if let Some(ending) = self.server.as_mut().and_then(|server| server.run(input)) {
            return ending;
        }
        self.server = None;
        if process::interrupted() {
            return Ok(Ending::Interrupted);
        }
        self.cage.run(|target| _ = target.run(input), |_, _| {})
    }

    /// Runs inputs in one fork until one fails, and also gives how many were begun. That takes a
    /// shared set-up.
    pub fn run_series(&mut self, inputs: &[Vec<u8>]) -> Option<(usize, Result<Ending>)> {
        self.server.as_mut()?.run_series(inputs)
    }

    /// The pairs of integers that a panicking input compares. Only a shared set-up records them.
    pub fn comparisons(&mut self, input: &[u8]) -> Vec<(u64, u64)> {
        self.server.as_mut().map(|server| server.comparisons(input)).unwrap_or_default()
    }
}
