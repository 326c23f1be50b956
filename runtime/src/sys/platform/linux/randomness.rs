//! Takes from the target what the system makes random: the keys of its hash maps, and its addresses.
//! With either, the same seed would not give the same corpus.

use super::ffi::{c_char, c_int, c_void, getauxval};
use std::ffi::{c_ulong, CStr, OsStr};
use std::os::unix::{ffi::OsStrExt, process::CommandExt};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// `std` asks for hash keys with this flag and length. Requests for secrets never use the flag.
const GRND_INSECURE: u32 = 4;
const KEY_BYTES: usize = 16;

static SEED: AtomicU64 = AtomicU64::new(0);

/// Starts this program anew with the same addresses as ever, unless it has those or the system refuses.
///
/// Comparisons see addresses in every disguise: optimized code compares padding and unused variants, which
/// hold what was on the stack before.
pub fn fix_addresses() {
    extern "C" {
        fn personality(persona: c_ulong) -> c_int;
    }
    const ONLY_ASK: c_ulong = 0xffff_ffff;
    const ADDR_NO_RANDOMIZE: c_int = 0x4_0000;
    const AT_EXECFN: u64 = 31;
    /// A sandbox may accept the request and forget it.
    const HAS_TRIED: &str = "FUZZPATH_RESTARTED";
    // SAFETY: the persona only bears on the next `exec`, and the kernel ends the path with a zero.
    let path = unsafe {
        let (persona, path) = (personality(ONLY_ASK), getauxval(AT_EXECFN) as *const c_char);
        if persona & ADDR_NO_RANDOMIZE != 0
            || path.is_null()
            || super::emulator::is_present()
            || std::env::var_os(HAS_TRIED).is_some()
            || personality((persona | ADDR_NO_RANDOMIZE) as c_ulong) < 0
        {
            return;
        }
        Path::new(".").join(OsStr::from_bytes(CStr::from_ptr(path).to_bytes()))
    };
    let mut arguments = std::env::args_os();
    let name = arguments.next().unwrap_or_default();
    let _ = Command::new(path).arg0(name).args(arguments).env(HAS_TRIED, "1").exec();
}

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
