//! Puts questions to a running target. The other side is the runtime's mode of this name.

use crate::base::sys::Socket;
use crate::common::oracle::Question;
use crate::common::wire::{self, Wire};
use std::io::Write;

/// A connection to a target that knows one failure. The target ends when this is dropped.
pub struct Oracle(pub(super) Socket);

impl Oracle {
    /// Gives the reply to a question, unless the target is gone.
    pub fn ask<T: Wire>(&mut self, question: &Question) -> Option<T> {
        self.0.write_all(&wire::framed(&wire::encode(question))).ok()?;
        wire::decode(&wire::read_frame(&mut self.0)?)
    }
}
