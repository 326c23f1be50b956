#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use url::Url;

fuzz_target!(|input: &str| {
    let Some((from, to)) = input.split_once(' ') else { return };
    let parse = |path| Url::parse(&format!("https://example.com/{path}"));
    if let (Ok(from), Ok(to)) = (parse(from), parse(to)) {
        black_box(from.make_relative(&to));
    }
});
