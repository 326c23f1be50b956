#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use textwrap::{wrap, Options};

fuzz_target!(|input: (u8, &str, &str)| {
    let (width, indent, text) = input;
    black_box(wrap(text, Options::new(width.into()).subsequent_indent(indent)));
});
