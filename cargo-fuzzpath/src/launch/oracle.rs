//! Has a running target judge inputs. The other side is the runtime's mode of this name.

use crate::base::sys::Socket;
use crate::common::events::Answer;
use crate::common::wire;
use std::io::Write;

/// A connection to a target that knows one failure. The target ends when this is dropped.
pub struct Oracle(pub(super) Socket);

impl Oracle {
    /// Runs one input, unless the target is gone.
    pub fn ask(&mut self, input: &[u8]) -> Option<Answer> {
        self.0.write_all(&wire::framed(input)).ok()?;
        wire::decode(&wire::read_frame(&mut self.0)?)
    }
}
