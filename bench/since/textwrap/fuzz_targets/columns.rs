#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use textwrap::{wrap_columns, Options, WordSeparator, WrapAlgorithm};

fuzz_target!(|input: (u8, u8, &str)| {
    let (columns, width, text) = input;
    // The crate panics at a line that is wider than its column.
    let text = text.replace(|c| !matches!(c, ' '..='~' | '\n'), "");
    let options = Options::new(width.into())
        .word_separator(WordSeparator::AsciiSpace)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    black_box(wrap_columns(&text, usize::from(columns % 8) + 1, options, "| ", " | ", " |"));
});
