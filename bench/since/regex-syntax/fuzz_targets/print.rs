#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::ParserBuilder;
use std::hint::black_box;

fuzz_target!(|pattern: &str| {
    if let Ok(hir) = ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern) {
        black_box(hir.to_string());
    }
});
