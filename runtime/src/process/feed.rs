//! Hands a worker a long series of inputs, a few at a time, so that it opens no file itself.

use crate::sys::platform::Doorbell;
use crate::sys::recording::Recording;
use crate::sys::shared::Flags;
use std::time::Duration;

/// The most inputs in a helping, and the size after which it takes no more.
const MOST_INPUTS: usize = 256;
const ENOUGH_BYTES: usize = 1 << 20;
/// How often a waiting worker looks for the next.
const POLL: Duration = Duration::from_micros(50);

/// Shared by a supervisor and one worker at a time. A fork of that worker goes on where it was.
pub struct Feed {
    helping: Recording,
    flags: Flags,
    /// Helpings start small, since a worker that fails wastes the rest of its last.
    next_len: usize,
}

/// Only the side whose turn it is touches the helping.
const IS_WORKERS_TURN: usize = 0;
const IS_LAST_HELPING: usize = 1;

impl Feed {
    pub fn new() -> std::io::Result<Self> {
        Ok(Self { helping: Recording::new()?, flags: Flags::new(2)?, next_len: 2 })
    }

    /// Whether the worker waits for [`Self::serve`], or will.
    pub fn is_wanted(&self) -> bool {
        !self.flags.has(IS_WORKERS_TURN)
    }

    /// The supervisor's part: lays out the next inputs, if they are wanted.
    pub fn serve(&mut self, inputs: &mut dyn Iterator<Item = Vec<u8>>) {
        if !self.is_wanted() {
            return;
        }
        if !self.helping.has_more() && !self.flags.has(IS_LAST_HELPING) {
            self.refill(inputs);
        }
        self.flags.set(IS_WORKERS_TURN, true);
    }

    fn refill(&mut self, inputs: &mut dyn Iterator<Item = Vec<u8>>) {
        self.helping.erase();
        for _ in (0..self.next_len).take_while(|_| self.helping.size() < ENOUGH_BYTES) {
            let Some(input) = inputs.next() else {
                self.flags.set(IS_LAST_HELPING, true);
                break;
            };
            self.helping.put(&input);
            self.helping.commit();
        }
        self.next_len = MOST_INPUTS.min(4 * self.next_len);
    }

    /// The worker's part: the next input, cut to a length, unless the series has ended.
    pub fn next(&self, doorbell: &Doorbell, max_len: usize) -> Option<Vec<u8>> {
        self.wait_for_turn();
        loop {
            match self.helping.take_bytes(max_len) {
                None if !self.flags.has(IS_LAST_HELPING) => self.call_supervisor(doorbell),
                input => return input,
            }
        }
    }

    /// Has the worker wait until the supervisor has called [`Self::serve`].
    pub fn call_supervisor(&self, doorbell: &Doorbell) {
        self.flags.set(IS_WORKERS_TURN, false);
        doorbell.ring();
        self.wait_for_turn();
    }

    fn wait_for_turn(&self) {
        while self.is_wanted() {
            std::thread::sleep(POLL);
        }
    }
}
