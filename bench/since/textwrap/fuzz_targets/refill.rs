#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: (u8, &str)| {
    let (width, text) = input;
    black_box(textwrap::refill(text, usize::from(width)));
});
