#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::ast::parse::Parser;
use std::hint::black_box;

fuzz_target!(|pattern: &str| {
    if let Err(error) = Parser::new().parse(pattern) {
        black_box(error.to_string());
    }
});
