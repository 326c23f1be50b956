//! What passes from this process to another.

use rustix::io::{fcntl_setfd, FdFlags};
use rustix::process::{prlimit, Pid, Resource, Rlimit};
use std::io;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};

pub use std::os::fd::OwnedFd as Descriptor;
pub use std::os::unix::net::UnixStream as Socket;

/// Leaves one end of a pipe or a socket open in the processes that we start, and gives the name by
/// which they know it.
pub fn share_with_children(end: &impl AsFd) -> io::Result<String> {
    fcntl_setfd(end, FdFlags::empty())?;
    Ok(end.as_fd().as_raw_fd().to_string())
}

/// Puts a command in this process's place. Returns only if that fails.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Has a command's process lead a group, which all that it starts will join.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Has this thread, and the processes that it starts, take about a seventh of a core that another wants.
pub fn give_way() {
    let _ = rustix::process::nice(8);
}

/// Makes a process's allocations fail once they pass this many bytes.
pub fn limit_memory(process: &Child, bytes: u64) {
    let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
    let _ = prlimit(Some(Pid::from_child(process)), Resource::Data, limit);
}

/// Whether a signal ended a process.
pub fn was_killed(status: ExitStatus) -> bool {
    status.signal().is_some()
}
