#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::hir::{ClassBytes, ClassBytesRange};
use std::hint::black_box;

fuzz_target!(|input: (Vec<(u8, u8)>, Vec<(u8, u8)>)| {
    let class = |ranges: Vec<_>| {
        ClassBytes::new(ranges.into_iter().map(|(a, b)| ClassBytesRange::new(a, b)))
    };
    let (mut a, b) = (class(input.0), class(input.1));
    a.symmetric_difference(&b);
    a.case_fold_simple();
    a.negate();
    black_box(a);
});
