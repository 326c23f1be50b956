//! Messages between the supervisor and a process that serves it.

use crate::sys::{files, process};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// How often a wait is broken to see whether it should go on.
const TICK: Duration = Duration::from_millis(20);

/// One end of a connection that carries whole messages.
pub struct Channel(UnixStream);

impl Channel {
    /// The supervisor's end and the server's.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(TICK))?;
        Ok((Self(ours), Self(theirs)))
    }

    /// The end that the subcommand left open for the supervisor.
    pub fn adopt(descriptor: i32) -> Option<Self> {
        let stream = UnixStream::from(OwnedFd::from(files::adopt(descriptor)?));
        stream.set_read_timeout(Some(TICK)).ok()?;
        Some(Self(stream))
    }

    /// Sends one message made of `parts`. Returns false if the other end is gone.
    pub fn send(&self, parts: &[&[u8]]) -> bool {
        let length = parts.iter().map(|part| part.len()).sum::<usize>().to_le_bytes();
        let message = [&[&length[..]], parts].concat().concat();
        (&self.0).write_all(&message).is_ok()
    }

    /// The next message, unless the other end is gone, the user interrupts, or `give_up` says so.
    pub fn receive(&self, give_up: &mut dyn FnMut() -> bool) -> Option<Vec<u8>> {
        let mut length = [0; size_of::<usize>()];
        self.fill(&mut length, give_up)?;
        let mut message = vec![0; usize::from_le_bytes(length)];
        self.fill(&mut message, give_up)?;
        Some(message)
    }

    fn fill(&self, mut buffer: &mut [u8], give_up: &mut dyn FnMut() -> bool) -> Option<()> {
        while !buffer.is_empty() {
            match (&self.0).read(buffer).map_err(|error| error.kind()) {
                Ok(count @ 1..) => buffer = &mut buffer[count..],
                Err(ErrorKind::Interrupted) => {}
                Err(ErrorKind::WouldBlock) => {
                    process::sleep(Duration::ZERO);
                    if process::interrupted() || give_up() {
                        return None;
                    }
                }
                _ => return None,
            }
        }
        Some(())
    }
}

/// The numbers in a message.
pub fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.chunks(8).filter_map(|word| word.try_into().ok()).map(u64::from_le_bytes).collect()
}
