//! Locks, links, permissions, and files that have no name.

use crate::common::atomic::FileSystem;
use rustix::fs::{fcntl_setfl, flock, linkat, memfd_create, openat};
use rustix::fs::{AtFlags, FlockOperation, MemfdFlags, Mode, OFlags, CWD};
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use std::os::unix::fs::symlink;

/// Waits for the lock on a file or a folder, which is held until that is closed.
pub fn lock(file: &File) -> io::Result<()> {
    Ok(flock(file, FlockOperation::LockExclusive)?)
}

/// Takes a lock that others may hold too, and that keeps anyone from taking the one above.
pub fn lock_shared(file: &File) -> io::Result<()> {
    Ok(flock(file, FlockOperation::LockShared)?)
}

/// Takes the exclusive lock, or fails with `WouldBlock` if another process holds it.
pub fn try_lock(file: &File) -> io::Result<()> {
    Ok(flock(file, FlockOperation::NonBlockingLockExclusive)?)
}

/// Whether a folder is meant to be written to, and can be. Its permissions would not stop root.
pub fn is_writable(folder: &Path) -> bool {
    folder.metadata().is_ok_and(|about| !about.permissions().readonly())
        && rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Who may do what with a file.
#[derive(Clone, Copy)]
pub enum Access {
    /// Anyone may read it.
    Readable = 0o644,
    /// Anyone may read and run it.
    Executable = 0o755,
}

impl Access {
    /// The same, as `std` takes it.
    pub fn permissions(self) -> Permissions {
        Permissions::from_mode(self as u32)
    }
}

/// This system's part in atomic writes.
pub struct Files;

impl FileSystem for Files {
    fn create_nameless(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(openat(CWD, folder, flags, Mode::from_raw_mode(0o666))?.into())
    }

    fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, path_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn open_device(path: &Path) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let device = openat(CWD, path, flags, Mode::empty())?;
        fcntl_setfl(&device, OFlags::empty())?;
        Ok(device.into())
    }
}

/// A file in memory, which lasts as long as this value.
pub struct MemoryFile(File);

impl MemoryFile {
    /// Holds these bytes.
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("fuzzpath", MemfdFlags::empty())?);
        file.write_all(bytes)?;
        Ok(Self(file))
    }

    /// A path that holds here, and in the processes that we start.
    pub fn path(&self) -> PathBuf {
        path_of(&self.0)
    }
}

/// A path without spaces by which other processes can start this program, while it runs.
pub fn own_program() -> String {
    format!("/proc/{}/exe", std::process::id())
}

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
