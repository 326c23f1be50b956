#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::ParserBuilder;
use std::hint::black_box;

fuzz_target!(|input: (bool, bool, &str)| {
    let (octal, verbose, pattern) = input;
    black_box(
        ParserBuilder::new().octal(octal).ignore_whitespace(verbose).build().parse(pattern).ok(),
    );
});
