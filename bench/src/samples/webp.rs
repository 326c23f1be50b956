//! Lossy WebP images, each a VP8 key frame.
//!
//! VP8 is arithmetic-coded, so any bytes decode to something if there are enough of them, and
//! zeros decode to the first choice every time. That spares us an encoder.

use super::pattern;

/// One flat block, and four blocks with some detail.
pub fn all() -> Vec<Vec<u8>> {
    vec![image(16, &[0; 16]), image(32, &[pattern(48), vec![0; 48]].concat())]
}

fn image(side: u16, coefficients: &[u8]) -> Vec<u8> {
    // No segments, no loop filter, the default probabilities, and the simplest prediction.
    let modes = [0; 48];
    let is_shown = 1 << 4;
    let tag = ((modes.len() as u32) << 5 | is_shown).to_le_bytes();
    let side = side.to_le_bytes();
    let frame = [&tag[..3], &[0x9d, 0x01, 0x2a], &side, &side, &modes, coefficients].concat();
    chunk(b"RIFF", &[&b"WEBP"[..], &chunk(b"VP8 ", &frame)].concat())
}

fn chunk(tag: &[u8; 4], data: &[u8]) -> Vec<u8> {
    [tag, &(data.len() as u32).to_le_bytes(), data].concat()
}
