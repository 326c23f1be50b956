#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::ParserBuilder;
use std::hint::black_box;

fuzz_target!(|pattern: &str| {
    let Ok(hir) = ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern) else {
        return;
    };
    let mut prefixes = Extractor::new().extract(&hir);
    prefixes.optimize_for_prefix_by_preference();
    black_box(prefixes);
});
