//! Locks, links, permissions, and files that have no name.

use rustix::fs::{flock, linkat, memfd_create, openat};
use rustix::fs::{AtFlags, FlockOperation, MemfdFlags, Mode, OFlags, CWD};
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub use std::os::unix::fs::symlink;

/// The path that has exactly these bytes.
pub fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Waits for the lock on a file or a folder, which is held until that is closed.
pub fn lock(file: &File) -> io::Result<()> {
    Ok(flock(file, FlockOperation::LockExclusive)?)
}

/// Takes that lock, or fails with `WouldBlock` if another process holds it.
pub fn try_lock(file: &File) -> io::Result<()> {
    Ok(flock(file, FlockOperation::NonBlockingLockExclusive)?)
}

/// Who may do what with a file.
#[derive(Clone, Copy)]
pub enum Access {
    /// What a new file asks for, before the user's mask narrows it.
    Usual = 0o666,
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

/// A file on a disk, which vanishes unless it is given a name.
pub struct NamelessFile(File);

impl NamelessFile {
    /// Holds these bytes, on the file system of `folder`.
    pub fn new(folder: &Path, bytes: &[u8]) -> io::Result<Self> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let mode = Mode::from_raw_mode(Access::Usual as u32);
        let mut file = File::from(openat(CWD, folder, flags, mode)?);
        file.write_all(bytes)?;
        Ok(Self(file))
    }

    /// Gives it a name that nothing has yet.
    pub fn link(&self, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, path_of(&self.0), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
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

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
