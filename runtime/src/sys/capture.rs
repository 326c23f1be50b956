//! Collects what this thread writes to one descriptor, without the system calls.
//!
//! libfuzzer-sys writes a Debug value unbuffered, a few characters at a time, and the minimizer
//! asks for thousands of them.

use super::platform::next_descriptor;
use std::cell::Cell;
use std::ffi::{c_int, c_void};

const NONE: c_int = -1;

thread_local! {
    static DESCRIPTOR: Cell<c_int> = const { Cell::new(NONE) };
    static WRITTEN: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// Collects the writes to files that get one descriptor.
pub struct Capture(c_int);

impl Capture {
    /// For the next file to be opened, and later ones if each is closed in turn.
    pub fn of_next_file() -> Self {
        Self(next_descriptor().unwrap_or(NONE))
    }

    /// Calls `work`, and returns what it would have written there.
    pub fn during(&self, work: impl FnOnce()) -> Vec<u8> {
        DESCRIPTOR.set(self.0);
        work();
        DESCRIPTOR.set(NONE);
        WRITTEN.take()
    }
}

#[no_mangle]
unsafe extern "C" fn __wrap_write(descriptor: c_int, data: *const c_void, len: usize) -> isize {
    extern "C" {
        fn __real_write(descriptor: c_int, data: *const c_void, len: usize) -> isize;
    }
    if descriptor == NONE || descriptor != DESCRIPTOR.get() || len == 0 {
        // SAFETY: the caller's arguments pass through unchanged.
        return unsafe { __real_write(descriptor, data, len) };
    }
    super::side::as_engine(|| {
        let mut written = WRITTEN.take();
        // SAFETY: `write` requires that many readable bytes.
        written.extend_from_slice(unsafe { std::slice::from_raw_parts(data.cast(), len) });
        WRITTEN.set(written);
    });
    len as isize
}
