//! What `std` does not offer of files.

use super::descriptors::{null_device, set_aside};
use super::ffi::*;
use crate::common::atomic::FileSystem;
use std::ffi::{CString, OsStr};
use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// This system's part in atomic writes.
pub struct Files;

impl FileSystem for Files {
    fn create_nameless(folder: &Path) -> io::Result<File> {
        OpenOptions::new().write(true).custom_flags(O_TMPFILE).open(folder)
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

    fn open_device(path: &Path) -> io::Result<File> {
        let file = OpenOptions::new().write(true).custom_flags(O_NONBLOCK).open(path)?;
        // SAFETY: this only makes our own descriptor blocking again.
        unsafe { fcntl(file.as_raw_fd(), F_SETFL, 0) };
        Ok(file)
    }
}

fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// What tells a file or folder from all others, by whatever path it was reached.
pub fn file_identity(about: &Metadata) -> (u64, u64) {
    (about.dev(), about.ino())
}

/// Part of an argument or a path, which need not be UTF-8.
pub fn os_str(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// The descriptor that the next file to be opened will get.
pub fn next_descriptor() -> Option<c_int> {
    null_device().map(|probe| probe.as_raw_fd())
}

/// A file in memory. Forks share it, and it counts towards the memory of none.
pub struct MemoryFile(File);

impl MemoryFile {
    pub fn new() -> io::Result<Self> {
        // SAFETY: the name is a C string, and a new descriptor has no other owner.
        unsafe {
            match memfd_create(c"fuzzpath".as_ptr(), FD_CLOEXEC as u32) {
                ..0 => Err(io::Error::last_os_error()),
                descriptor => Ok(Self(set_aside(File::from_raw_fd(descriptor)))),
            }
        }
    }

    /// One whose writes all go to its end, so that it can be emptied while another process writes.
    pub fn appending() -> io::Result<Self> {
        // SAFETY: this only changes our own descriptor.
        Self::new().inspect(|new| _ = unsafe { fcntl(new.0.as_raw_fd(), F_SETFL, O_APPEND) })
    }

    pub fn as_file(&self) -> &File {
        &self.0
    }

    /// A path that opens it again, in this process and its forks.
    pub fn path(&self) -> PathBuf {
        path_of(&self.0)
    }

    pub fn size(&self) -> u64 {
        self.0.metadata().map_or(0, |about| about.len())
    }

    pub fn clear(&self) {
        let _ = self.0.set_len(0);
    }

    /// Frees all but its last bytes. A writer loses nothing by that.
    pub fn keep_last(&self, bytes: u64) {
        if let len @ 1.. = self.size().saturating_sub(bytes) {
            // SAFETY: this only changes our own file.
            unsafe { fallocate(self.0.as_raw_fd(), PUNCH_HOLE, 0, len as i64) };
        }
    }

    pub fn write_at(&self, bytes: &[u8], at: u64) -> io::Result<()> {
        self.0.write_all_at(bytes, at)
    }

    /// So many bytes from an offset, if it has them.
    pub fn read_at(&self, len: u64, at: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; len as usize];
        self.0.read_exact_at(&mut bytes, at).ok().map(|()| bytes)
    }

    /// Its last bytes, up to so many.
    pub fn tail(&self, most: u64) -> Vec<u8> {
        let size = self.size();
        self.read_at(size.min(most), size.saturating_sub(most)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs::{self, Permissions};
    use std::io::Read;
    use std::os::unix::fs::PermissionsExt;

    fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
        crate::common::atomic::write::<Files>(path, bytes)
    }

    #[test]
    fn a_file_that_is_replaced_keeps_its_permissions_and_leaves_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        write(&path, b"old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
        write(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(path.metadata().unwrap().mode() & 0o777, 0o640);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }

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
