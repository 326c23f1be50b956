#![no_main]

use libfuzzer_sys::fuzz_target;
use regex_syntax::hir::literal::Seq;
use std::hint::black_box;

fuzz_target!(|input: (Vec<&[u8]>, Vec<&[u8]>)| {
    let (mut a, mut b) = (Seq::new(input.0), Seq::new(input.1));
    a.union(&mut b);
    black_box((a.longest_common_prefix(), a.longest_common_suffix()));
    a.minimize_by_preference();
});
