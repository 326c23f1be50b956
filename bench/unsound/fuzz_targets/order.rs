//! Planted beside a Markdown parser, with no branch of its own: a read past the end for one order of the last marks.
#![no_main]
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|text: &str| {
    // Some long texts take the parser seconds.
    if text.len() <= 500 {
        black_box(pulldown_cmark::Parser::new(text).count());
        scan(text);
    }
});

#[inline(never)]
fn scan(text: &str) {
    let mut last = 0_u32;
    for byte in text.bytes() {
        match byte {
            b'#' => last = black_box(last << 4 | 8),
            b'*' => last = black_box(last << 4 | 1),
            b'`' => last = black_box(last << 4 | 2),
            b'>' => last = black_box(last << 4 | 3),
            b'[' => last = black_box(last << 4 | 4),
            b'|' => last = black_box(last << 4 | 5),
            b'~' => last = black_box(last << 4 | 6),
            b'<' => last = black_box(last << 4 | 7),
            _ => {}
        }
    }
    let is_wrong = last & 0xffff == 0x4124;
    let buffer = black_box(vec![0_u8]);
    black_box(unsafe { buffer.as_ptr().wrapping_add(usize::from(is_wrong)).read_volatile() });
}
