//! Files that a kill can neither tear nor strand.

use rustix::fs::{linkat, memfd_create, openat, AtFlags, MemfdFlags, Mode, OFlags, CWD};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

/// Writes a file that has no name until it is whole, so that a kill strands nothing.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let nameless = write_nameless(path.parent().unwrap_or(path), bytes);
    if nameless.as_ref().is_ok_and(|file| link(file, path).is_ok())
        || fs::read(path).is_ok_and(|old| old == bytes)
    {
        return Ok(());
    }
    // A link cannot replace a file, and some file systems have no nameless files. This name is
    // always the same, so that the next write clears up after a kill.
    let name = path.file_name().unwrap_or_default();
    let next = path.with_file_name(OsString::from_iter([".".as_ref(), name, ".next".as_ref()]));
    let _ = fs::remove_file(&next);
    nameless
        .and_then(|file| link(&file, &next))
        .or_else(|_| fs::write(&next, bytes))
        .and_then(|()| fs::rename(&next, path))
        .inspect_err(|_| drop(fs::remove_file(&next)))
}

fn write_nameless(folder: &Path, bytes: &[u8]) -> io::Result<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(openat(CWD, folder, flags, Mode::from_raw_mode(0o666))?);
    file.write_all(bytes)?;
    Ok(file)
}

fn link(file: &File, path: &Path) -> io::Result<()> {
    Ok(linkat(CWD, path_of(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// A file in memory, which lasts as long as this value.
pub struct Scratch {
    _file: File,
    path: PathBuf,
}

impl Scratch {
    pub fn new(bytes: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("fuzzpath", MemfdFlags::empty())?);
        file.write_all(bytes)?;
        Ok(Self { path: path_of(&file), _file: file })
    }

    /// It holds here, and in the processes that we start.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
