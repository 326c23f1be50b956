//! Connections between processes.

use super::descriptors::set_aside;
use super::ffi::*;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

/// One end of a stream of bytes that goes both ways.
pub type Socket = UnixStream;

/// Two that are connected.
pub fn socket_pair() -> io::Result<(Socket, Socket)> {
    Socket::pair().map(|(one, other)| (set_aside(one), set_aside(other)))
}

/// Takes over a descriptor that the parent process left open for us, and hides it from programs
/// that the target starts.
pub fn adopt<T: From<OwnedFd>>(descriptor: i32) -> Option<T> {
    // SAFETY: the descriptor is open if `fcntl` accepts it, and the parent meant it for us alone.
    unsafe {
        let is_open = descriptor > 2 && fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0;
        is_open.then(|| set_aside(OwnedFd::from_raw_fd(descriptor)).into())
    }
}

/// Lets any fork of a supervisor end its [`super::process::sleep`]. A fork only writes to a pipe,
/// so it needs no right to send signals.
pub struct Doorbell {
    rings: PipeReader,
    button: PipeWriter,
}

impl Doorbell {
    /// One that wakes this process.
    pub fn new() -> io::Result<Self> {
        let (rings, button) =
            io::pipe().map(|(read, write)| (set_aside(read), set_aside(write)))?;
        // SAFETY: these only change our own descriptors.
        unsafe {
            fcntl(rings.as_raw_fd(), F_SETOWN, getpid());
            fcntl(rings.as_raw_fd(), F_SETFL, O_NONBLOCK | O_ASYNC);
            fcntl(button.as_raw_fd(), F_SETFL, O_NONBLOCK);
        }
        Ok(Self { rings, button })
    }

    pub fn ring(&self) {
        let _ = (&self.button).write(&[0]);
    }

    /// Forgets the rings so far, since only so many can wait.
    pub fn reset(&self) {
        let _ = (&self.rings).read(&mut [0; 4096]);
    }
}
