//! A sum of many bytes, a square and a mix of two numbers. None occurs in the input as it is compared.
#![no_main]
use libfuzzer_sys::fuzz_target;

fuzz_target!(|data: &[u8]| {
    use std::hint::black_box;
    let Some(data) = data.first_chunk::<72>() else { return };
    let word = |at: usize| u64::from(u16::from_le_bytes([data[at], data[at + 1]]));
    if black_box(data[..64].iter().map(|&byte| u32::from(byte)).sum::<u32>()) == 15_001
        && black_box(word(64) * word(64) + 7 * word(64)) == 51_234 * 51_241
        && black_box(1009 * word(66) + 31 * word(68)) == 40_000_003
    {
        panic!("solved");
    }
});
