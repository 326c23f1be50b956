//! Planted beside a Markdown parser, with no branch of its own: a read past the end for one set of marks.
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
    let mut met = [0_u8; 8];
    for byte in text.bytes() {
        match byte {
            b'#' => note(&mut met[0]),
            b'*' => note(&mut met[1]),
            b'`' => note(&mut met[2]),
            b'>' => note(&mut met[3]),
            b'[' => note(&mut met[4]),
            b'|' => note(&mut met[5]),
            b'~' => note(&mut met[6]),
            b'<' => note(&mut met[7]),
            _ => {}
        }
    }
    let is_wrong = u64::from_le_bytes(met) == 0x0100_0001_0100_0101;
    let buffer = black_box(vec![0_u8]);
    black_box(unsafe { buffer.as_ptr().wrapping_add(usize::from(is_wrong)).read_volatile() });
}

#[inline(always)]
fn note(flag: &mut u8) {
    unsafe { std::ptr::write_volatile(flag, 1) }
}
