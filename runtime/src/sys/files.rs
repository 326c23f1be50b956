//! Files that appear whole or not at all, and files that live in memory.

use super::ffi::*;
use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};
use std::path::{Path, PathBuf};

/// Writes a file atomically. It has no name until it is whole, so a kill strands nothing.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|about| !about.is_file()) {
        return write_in_place(path, bytes);
    }
    let nameless = write_nameless(path, bytes);
    if nameless.as_ref().is_ok_and(|file| link(file, path).is_ok())
        || fs::read(path).is_ok_and(|old| old == bytes)
    {
        return Ok(());
    }
    // A link cannot replace a file, and some file systems have no nameless files.
    let temporary = path.with_file_name(format!(".fuzzpath-{}", std::process::id()));
    match nameless {
        Err(error) if error.kind() == ErrorKind::StorageFull => Err(error),
        _ => nameless
            .and_then(|file| link(&file, &temporary))
            .or_else(|_| fs::write(&temporary, bytes)),
    }
    .and_then(|()| fs::rename(&temporary, path))
    .inspect_err(|_| drop(fs::remove_file(&temporary)))
}

/// A device or a pipe must not be replaced. A pipe with no reader is an error, not a wait.
fn write_in_place(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).custom_flags(O_NONBLOCK).open(path)?;
    // SAFETY: this only makes our own descriptor blocking again.
    unsafe { fcntl(file.as_raw_fd(), F_SETFL, 0) };
    file.write_all(bytes)
}

fn write_nameless(beside: &Path, bytes: &[u8]) -> io::Result<File> {
    let folder = beside.parent().filter(|parent| !parent.as_os_str().is_empty());
    let mut file = OpenOptions::new()
        .write(true)
        .custom_flags(O_TMPFILE)
        .open(folder.unwrap_or(Path::new(".")))?;
    file.write_all(bytes)?;
    Ok(file)
}

fn link(file: &File, path: &Path) -> io::Result<()> {
    let from = CString::new(path_of(file).as_os_str().as_bytes())?;
    let to = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: both are C strings.
    match unsafe { linkat(AT_FDCWD, from.as_ptr(), AT_FDCWD, to.as_ptr(), AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// A path that opens `file` again, in this process and its forks.
pub fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// A file in memory. Writes go to its end, so it can be emptied while another process writes.
pub fn in_memory() -> io::Result<File> {
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    unsafe {
        let fd = memfd_create(c"fuzzpath".as_ptr(), FD_CLOEXEC as u32);
        if fd < 0 {
            return Err(io::Error::last_os_error());
        }
        fcntl(fd, F_SETFL, O_APPEND);
        Ok(File::from_raw_fd(fd))
    }
}

/// Takes over a descriptor that the parent process left open for us, and hides it from programs
/// that the target starts.
pub fn adopt(fd: i32) -> Option<File> {
    // SAFETY: the descriptor is open if `fcntl` accepts it, and the parent meant it for us alone.
    unsafe { (fd > 2 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0).then(|| File::from_raw_fd(fd)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn a_pipe_is_written_to_and_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        assert!(write(&path, b"unread").is_err());

        let mut reader =
            OpenOptions::new().read(true).custom_flags(O_NONBLOCK).open(&path).unwrap();
        write(&path, b"input").unwrap();
        let mut read = [0; 5];
        reader.read_exact(&mut read).unwrap();
        assert!(read == *b"input" && !path.is_file());
    }
}
