#![no_main]

use chrono::DateTime;
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|text: &str| {
    black_box(DateTime::parse_from_rfc2822(text).ok());
});
