//! A connection to a target, for reading texts. The other side is the runtime's mode `decoding`.

use crate::base::sys::Socket;
use crate::base::value::Stopped;
use crate::common::oracle::Reading;
use crate::common::timeline::Timeline;
use crate::common::wire::{self, Wire};
use std::io::Write;

/// That connection. The target ends when it is dropped.
pub(super) struct Decoder(pub Socket);

/// What a text comes to.
pub(super) struct Translation {
    pub bytes: Vec<u8>,
    /// Each starts with a line's number and a colon.
    pub warnings: Vec<String>,
}

impl Decoder {
    /// The Debug text of the value that some bytes decode to, by an argument's function or with 0 as the whole input.
    pub fn describe(&mut self, describer: u64, input: &[u8]) -> Result<Option<String>, Stopped> {
        self.ask(Reading::Describe { describer, input: input.to_vec() })
    }

    /// Runs a timeline.
    pub fn play(&mut self, input: &[u8]) -> Result<Option<Timeline>, Stopped> {
        self.ask(Reading::Play { input: input.to_vec() })
    }

    fn ask<T: Wire>(&mut self, request: Reading) -> Result<T, Stopped> {
        self.0.write_all(&wire::framed(&wire::encode(&request))).map_err(|_| Stopped)?;
        wire::read_frame(&mut self.0).and_then(|reply| wire::decode(&reply)).ok_or(Stopped)
    }
}
