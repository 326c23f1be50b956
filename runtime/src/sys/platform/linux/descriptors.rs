//! Keeps our descriptors out of the target's way. Some targets close all that they do not know.

use super::ffi::*;
use crate::sys::side;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Higher ones would make each fork copy a larger table.
const FIRST: usize = 200;

static IS_OURS: [AtomicBool; 1 << 15] = [const { AtomicBool::new(false) }; 1 << 15];

/// Moves a descriptor to a number that the target's files will not get, and has `close` refuse it.
pub(super) fn set_aside<T: From<OwnedFd> + Into<OwnedFd>>(it: T) -> T {
    let mut descriptor: OwnedFd = it.into();
    // SAFETY: the copy has no other owner.
    unsafe {
        if let copy @ 0.. = fcntl(descriptor.as_raw_fd(), F_DUPFD_CLOEXEC, FIRST) {
            descriptor = OwnedFd::from_raw_fd(copy);
        }
    }
    IS_OURS.get(descriptor.as_raw_fd() as usize).inspect(|is_ours| is_ours.store(true, Relaxed));
    descriptor.into()
}

/// Fills any of the three standard streams that is closed, or the next file would become it.
pub fn open_standard_streams() {
    while let Some(file) = null_device().filter(|file| file.as_raw_fd() <= 2) {
        // SAFETY: this only lets programs that the target starts have the stream too.
        unsafe { fcntl(std::os::fd::IntoRawFd::into_raw_fd(file), F_SETFD, 0) };
    }
}

/// A file with nothing in it, which takes any writes.
pub fn null_device() -> Option<std::fs::File> {
    std::fs::File::options().read(true).write(true).open("/dev/null").ok()
}

#[no_mangle]
unsafe extern "C" fn __wrap_close(descriptor: c_int) -> c_int {
    extern "C" {
        fn __real_close(descriptor: c_int) -> c_int;
    }
    super::ties::note_file_use();
    let is_ours = IS_OURS.get(descriptor as usize).filter(|is_ours| is_ours.load(Relaxed));
    // SAFETY: the caller's argument passes through, or is made one that fails as a closed one does.
    unsafe {
        if is_ours.is_some() && !side::is_engine() {
            return __real_close(-1);
        }
        is_ours.inspect(|is_ours| is_ours.store(false, Relaxed));
        __real_close(descriptor)
    }
}
