#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::ast::parse::Parser;
use std::hint::black_box;

fuzz_target!(|pattern: &str| {
    if let Ok(parsed) = Parser::new().parse_with_comments(pattern) {
        black_box(parsed.ast.to_string());
    }
});
