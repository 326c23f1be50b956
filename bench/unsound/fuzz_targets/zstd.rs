//! ruzstd 0.7.2: a match is copied from past the end of the window (RUSTSEC-2024-0400)
#![no_main]
use libfuzzer_sys::fuzz_target;
use std::io::{self, Read};

const MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

fuzz_target!(|data: &[u8]| {
    if let Ok(decoder) = ruzstd::StreamingDecoder::new(MAGIC.chain(data)) {
        let _ = io::copy(&mut decoder.take(1 << 20), &mut io::sink());
    }
});
