//! Numbers that a process shares with its forks.

use super::ffi;
use std::sync::atomic::AtomicU64;

/// So many words, all zero, which last as long as the process.
pub fn words(count: usize) -> std::io::Result<&'static [AtomicU64]> {
    let address = ffi::map(size_of::<AtomicU64>() * count.max(1), ffi::MAP_SHARED)?;
    // SAFETY: the mapping is never unmapped, and any bytes are valid for atomics.
    Ok(unsafe { std::slice::from_raw_parts(address as *const AtomicU64, count) })
}
