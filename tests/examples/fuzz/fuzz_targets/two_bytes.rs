//! The two coins of `two_coins`, as the high bits of two bytes among 50 that do not matter.
#![no_main]

use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {
    if data.len() >= 52 && data[12] >= 128 && data[37] >= 128 {
        panic!("two heads");
    }
});
