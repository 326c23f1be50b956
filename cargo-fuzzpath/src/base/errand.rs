//! Work in the background, which can be called off with all the processes that it has started.

use super::{interrupt, sys, Shared};
use anyhow::{ensure, Result};
use std::process::{Child, Command};

/// One thread does the work, and any other may dismiss it.
#[derive(Default)]
pub struct Errand(Shared<State>);

#[derive(Default)]
struct State {
    is_dismissed: bool,
    child: Option<u32>,
}

impl Errand {
    /// Starts its next process.
    pub fn start(&self, command: &mut Command) -> Result<Child> {
        let mut state = self.0.lock();
        ensure!(!state.is_dismissed, "it is no longer needed");
        interrupt::start(sys::in_own_group(command)).inspect(|child| state.child = Some(child.id()))
    }

    /// Takes note of a process that was started in another way, or that its process has ended.
    pub fn set_child(&self, id: Option<u32>) {
        self.0.lock().child = id;
    }

    /// Ends its process, and lets it start no other.
    pub fn dismiss(&self) {
        let mut state = self.0.lock();
        state.is_dismissed = true;
        state.child.into_iter().for_each(sys::interrupt);
    }

    /// Whether it is to end.
    pub fn is_dismissed(&self) -> bool {
        self.0.lock().is_dismissed || interrupt::has_happened()
    }
}
