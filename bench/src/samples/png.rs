//! PNG images of four by four pixels.

use super::pattern;
use miniz_oxide::deflate::compress_to_vec_zlib;

const SIDE: u32 = 4;

/// One in true colour, one with a palette, and one in deep grey with some text.
pub fn all() -> Vec<Vec<u8>> {
    let palette = [chunk(b"PLTE", &pattern(12)), chunk(b"tRNS", &[0, 128])].concat();
    let notes = [chunk(b"gAMA", &45_455u32.to_be_bytes()), chunk(b"tEXt", b"Title\0Grey")].concat();
    vec![image(8, 2, 12, &[]), image(2, 3, 1, &palette), image(16, 0, 8, &notes)]
}

fn image(depth: u8, colour_type: u8, row_bytes: usize, other_chunks: &[u8]) -> Vec<u8> {
    let header = [&SIDE.to_be_bytes()[..], &SIDE.to_be_bytes(), &[depth, colour_type, 0, 0, 0]];
    let rows = (0..SIDE as u8).flat_map(|filter| [vec![filter], pattern(row_bytes)].concat());
    let pixels = compress_to_vec_zlib(&rows.collect::<Vec<u8>>(), 6);
    [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk(b"IHDR", &header.concat()),
        other_chunks.to_vec(),
        chunk(b"IDAT", &pixels),
        chunk(b"IEND", &[]),
    ]
    .concat()
}

fn chunk(tag: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [tag, data].concat();
    [&(data.len() as u32).to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat()
}
