//! lzma-rust2: xz, whose headers, blocks and index each have a checksum.
#![no_main]
use libfuzzer_sys::fuzz_target;
use std::io::{self, Read};

/// A header may ask for a dictionary of 4 GiB.
const MEMORY_KIB: u32 = 1 << 10;

fuzz_target!(|data: &[u8]| {
    let reader = lzma_rust2::XzReader::new_mem_limit(data, true, MEMORY_KIB);
    std::hint::black_box(io::copy(&mut reader.take(1 << 14), &mut io::sink()).ok());
});
