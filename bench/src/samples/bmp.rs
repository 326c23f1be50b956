//! BMP images of four by two pixels.

use super::pattern;

const PLAIN: u32 = 0;
const RUN_LENGTHS: u32 = 1;

/// One in true colour, one with a palette, and one with a palette and runs.
pub fn all() -> Vec<Vec<u8>> {
    let palette = [[0, 0, 0, 0], [255, 0, 0, 0], [0, 255, 0, 0], [0, 0, 255, 0]];
    let (row_end, image_end) = ([0, 0], [0, 1]);
    let runs = [[4, 1], row_end, [2, 2], [2, 3], image_end];
    vec![
        image(24, PLAIN, &[], &pattern(24)),
        image(8, PLAIN, &palette, &[0, 1, 2, 3, 3, 2, 1, 0]),
        image(8, RUN_LENGTHS, &palette, runs.as_flattened()),
    ]
}

fn image(depth: u32, compression: u32, palette: &[[u8; 4]], pixels: &[u8]) -> Vec<u8> {
    let (colours, size) = (palette.len() as u32, pixels.len() as u32);
    let start = 54 + 4 * colours;
    let (width, height, planes, pixels_a_metre) = (4, 2, 1, 2835);
    let file = [start + size, 0, start];
    let shape = [40, width, height, depth << 16 | planes, compression, size];
    let rest = [pixels_a_metre, pixels_a_metre, colours, 0];
    let headers: Vec<u8> =
        [&file[..], &shape, &rest].concat().into_iter().flat_map(u32::to_le_bytes).collect();
    [b"BM", &headers[..], palette.as_flattened(), pixels].concat()
}
