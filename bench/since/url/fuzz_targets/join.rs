#![no_main]

use libfuzzer_sys::fuzz_target;
use std::hint::black_box;
use url::Url;

fuzz_target!(|text: &str| {
    let base = Url::parse("https://user@example.com:8080/a/b/c?d#e").unwrap();
    black_box(base.join(text).ok());
});
