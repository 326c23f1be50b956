//! Planted beside a Markdown parser, with no branch of its own: a read past the end for one length of the text.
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
    let is_wrong = text.len() == 129;
    let buffer = black_box(vec![0_u8]);
    black_box(unsafe { buffer.as_ptr().wrapping_add(usize::from(is_wrong)).read_volatile() });
}
