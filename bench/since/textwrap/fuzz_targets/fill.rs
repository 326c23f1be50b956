#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use textwrap::{fill, Options, WrapAlgorithm};

fuzz_target!(|input: (u8, bool, &str)| {
    let (width, break_words, text) = input;
    let options = Options::new(width.into()).wrap_algorithm(WrapAlgorithm::FirstFit);
    black_box(fill(text, options.break_words(break_words)));
});
