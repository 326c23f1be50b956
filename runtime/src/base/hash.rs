//! Hashes that are the same in every process.
//!
//! Nothing in the runtime may make a `RandomState`. `std` draws its keys once for each thread, so
//! every later fork would inherit them, and the target's hash maps would not follow the seed.

use std::collections::HashSet;
use std::hash::{BuildHasherDefault, DefaultHasher, Hash, Hasher};

/// The numbers or hashes met so far. Each further type of set would slow every user's first build.
pub type Seen = HashSet<u64, BuildHasherDefault<DefaultHasher>>;

/// A quick hash of bytes. Over megabytes, `std`'s would cost as much as running the target.
pub fn digest(bytes: &[u8]) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let (words, rest) = bytes.as_chunks();
    let last = rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let start = mix(mix(0, bytes.len() as u64), last);
    words.iter().map(|word| u64::from_le_bytes(*word)).fold(start, mix)
}

/// A hash of any value.
pub fn fingerprint<T: Hash + ?Sized>(value: &T) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
