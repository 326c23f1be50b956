//! Messages between a supervisor and a process that serves it.

use super::TICK;
use crate::common::wire;
use crate::sys::platform::{self, process, Socket};
use std::io::{self, ErrorKind, Read, Write};
use std::time::Duration;

/// One end of a connection that carries whole messages.
pub struct Channel(Socket);

impl Channel {
    /// The supervisor's end and the server's.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (ours, theirs) = platform::socket_pair()?;
        ours.set_read_timeout(Some(TICK))?;
        Ok((Self(ours), Self(theirs)))
    }

    /// The end that the subcommand left open for the supervisor.
    pub fn adopt(descriptor: i32) -> Option<Self> {
        let socket: Socket = platform::adopt(descriptor)?;
        socket.set_read_timeout(Some(TICK)).ok()?;
        Some(Self(socket))
    }

    /// Tells the other end that this one is ready.
    pub fn greet(&self) {
        let _ = (&self.0).write_all(&[0]);
    }

    /// Whether the other end has just said so. This never waits, and fails if that end is gone.
    pub fn is_greeted(&self) -> io::Result<bool> {
        self.0.set_nonblocking(true)?;
        let read = (&self.0).read_exact(&mut [0]);
        self.0.set_nonblocking(false)?;
        match read {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
            read => read.map(|()| true),
        }
    }

    /// Returns false if the other end is gone.
    pub fn send(&self, message: &[u8]) -> bool {
        (&self.0).write_all(&wire::framed(message)).is_ok()
    }

    /// The next message, unless the other end is gone, the user interrupts, or `give_up` says so.
    pub fn receive(&self, give_up: &mut dyn FnMut() -> bool) -> Option<Vec<u8>> {
        wire::read_frame(&mut Waiting { socket: &self.0, give_up })
    }
}

/// Reads a socket, and at every tick of a wait sees whether that should go on.
struct Waiting<'a> {
    socket: &'a Socket,
    give_up: &'a mut dyn FnMut() -> bool,
}

impl Read for Waiting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.socket.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    process::sleep(Duration::ZERO);
                    if process::interrupted() || (self.give_up)() {
                        return Err(error);
                    }
                }
                read => return read,
            }
        }
    }
}
