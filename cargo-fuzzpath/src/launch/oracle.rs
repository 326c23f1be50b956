//! Has a running target judge inputs. The other side is the runtime's mode of this name.

use crate::base::sys::Socket;
use std::io::{Read, Write};

/// What came of one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Passed,
    SameFailure,
    OtherFailure,
}

/// A connection to a target that knows one failure. The target ends when this is dropped.
pub struct Oracle(pub(super) Socket);

impl Oracle {
    /// Runs one input, unless the target is gone.
    pub fn ask(&mut self, input: &[u8]) -> Option<Answer> {
        let mut reply = [0];
        self.0.write_all(&[&input.len().to_le_bytes(), input].concat()).ok()?;
        self.0.read_exact(&mut [0; size_of::<usize>()]).ok()?;
        self.0.read_exact(&mut reply).ok()?;
        let answers = [Answer::Passed, Answer::SameFailure, Answer::OtherFailure];
        answers.get(usize::from(reply[0])).copied()
    }
}
