//! Tells the search of states that no branch shows.

use crate::format;
use crate::interface::{Count, Extension};
use std::hash::Hasher;
use std::sync::atomic::Ordering::Relaxed;

/// A number to be maximized keeps so many of its highest bits.
const PRECISION: u32 = 7;

/// The runtime's ear, if there is one.
#[derive(Clone, Copy)]
pub struct Signals(pub Option<&'static Extension>);

impl Signals {
    #[export_name = "__sanitizer_fuzzpath_sometimes"]
    #[inline(never)]
    pub fn sometimes(self, name: &str, is_met: bool) {
        let Some(extension) = self.0 else { return };
        if is_met {
            (extension.signal)(format::hash(name), u64::MAX);
        }
        if extension.wants_counts.load(Relaxed) {
            (extension.count)(
                if is_met { Count::GoalMet } else { Count::GoalMissed },
                format::hash(name),
                name,
            );
        }
    }

    #[export_name = "__sanitizer_fuzzpath_observe"]
    #[inline(never)]
    pub fn observe(self, name: &str, hash: &dyn Fn(&mut Digest)) {
        let Some(extension) = self.0 else { return };
        let mut digest = Digest(0);
        hash(&mut digest);
        (extension.signal)(format::hash(name), digest.0 ^ digest.0 >> 32);
    }

    #[export_name = "__sanitizer_fuzzpath_maximize"]
    #[inline(never)]
    pub fn maximize(self, name: &str, number: i128) {
        let Some(extension) = self.0 else { return };
        let dropped = (i128::BITS - number.abs().leading_zeros()).saturating_sub(PRECISION);
        let level = (i128::from(dropped) << (PRECISION - 1)) + (number.abs() >> dropped);
        (extension.signal)(format::hash(name), (level * number.signum()) as u64);
    }
}

/// A hasher with no branch that the fuzzer could see.
pub struct Digest(u64);

impl Hasher for Digest {
    #[export_name = "__sanitizer_fuzzpath_digest"]
    #[inline(never)]
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0.rotate_left(29) ^ u64::from(byte) ^ 0x100)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
