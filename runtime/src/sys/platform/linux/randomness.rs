//! Seeds the keys of the target's hash maps. With random keys, the same seed would not give the
//! same coverage, and so not the same corpus.

use super::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// `std` asks for hash keys with this flag and length. Requests for secrets never use the flag.
const GRND_INSECURE: u32 = 4;
const KEY_BYTES: usize = 16;

static SEED: AtomicU64 = AtomicU64::new(0);

pub fn seed_hash_maps(seed: u64) {
    SEED.store(seed | 1 << 63, Relaxed);
}

#[no_mangle]
unsafe extern "C" fn __wrap_getrandom(buffer: *mut c_void, len: usize, flags: u32) -> isize {
    extern "C" {
        fn __real_getrandom(buffer: *mut c_void, len: usize, flags: u32) -> isize;
    }
    let seed = SEED.load(Relaxed);
    // SAFETY: the caller's buffer has room for `len` bytes.
    unsafe {
        if seed == 0 || flags != GRND_INSECURE || len != KEY_BYTES {
            return __real_getrandom(buffer, len, flags);
        }
        buffer.cast::<[u64; 2]>().write_unaligned([seed, !seed]);
    }
    len as isize
}
