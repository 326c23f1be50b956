//! A tag behind two checksums that are never compared as they are stored: a sum of words, and a CRC.
#![no_main]
use libfuzzer_sys::fuzz_target;

fn crc(bytes: &[u8]) -> u32 {
    let step = |sum: u32, _| sum >> 1 ^ (sum & 1) * 0xedb8_8320;
    bytes.iter().fold(!0, |sum, &byte| (0..8).fold(sum ^ u32::from(byte), step))
}

fuzz_target!(|data: &[u8]| {
    let Some((header, body)) = data.split_first_chunk::<24>() else { return };
    let words = header.chunks(4).map(|word| u32::from_be_bytes(word.try_into().unwrap()));
    if words.fold(0, u32::wrapping_add) != 0xb1b0_afba || crc(body) != 0xdebb_20e3 {
        return;
    }
    if header[8..].starts_with(b"HEAD") && body.starts_with(b"body of it") {
        panic!("solved");
    }
});
