//! The limit on a single allocation. It wraps `malloc` and its kin, which C code uses too. The
//! [`super::arena`] applies it to a global allocator that does not.

use super::death;
use super::last_words::Cause;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
static LARGEST: AtomicUsize = AtomicUsize::new(0);
static REQUESTED: AtomicUsize = AtomicUsize::new(0);

/// From now on, a request for more than this ends the process.
pub fn set_limit(bytes: Option<u64>) {
    LIMIT.store(bytes.map_or(usize::MAX, |bytes| bytes as usize), Relaxed);
    LARGEST.store(0, Relaxed);
}

/// A running total of the bytes asked for, which wraps around.
pub fn requested_bytes() -> usize {
    REQUESTED.load(Relaxed)
}

/// The most bytes asked for at once since the last call.
pub fn take_largest_request() -> usize {
    LARGEST.swap(0, Relaxed)
}

/// Ends the process if so many bytes are too many.
#[inline(always)]
pub(super) fn limit(bytes: usize) {
    if bytes > LARGEST.load(Relaxed) {
        if bytes > LIMIT.load(Relaxed) {
            death::die(Cause::Allocation, bytes as u64);
        }
        LARGEST.store(bytes, Relaxed);
    }
}

#[inline(always)]
fn check(bytes: usize) {
    limit(bytes);
    // Not `fetch_add`: a count that threads can disturb is better than a locked instruction here.
    REQUESTED.store(REQUESTED.load(Relaxed).wrapping_add(bytes), Relaxed);
}

macro_rules! wrap {
    ($wrapper:ident, $real:ident($($name:ident: $type:ty),*) -> $result:ty, $bytes:expr) => {
        #[no_mangle]
        unsafe extern "C" fn $wrapper($($name: $type),*) -> $result {
            extern "C" {
                fn $real($($name: $type),*) -> $result;
            }
            check($bytes);
            // SAFETY: the caller's arguments pass through unchanged.
            unsafe { $real($($name),*) }
        }
    };
}

wrap!(__wrap_malloc, __real_malloc(size: usize) -> *mut c_void, size);
wrap!(__wrap_calloc, __real_calloc(count: usize, size: usize) -> *mut c_void, count.saturating_mul(size));
wrap!(__wrap_realloc, __real_realloc(old: *mut c_void, size: usize) -> *mut c_void, size);
wrap!(__wrap_posix_memalign, __real_posix_memalign(out: *mut c_void, align: usize, size: usize) -> c_int, size);
