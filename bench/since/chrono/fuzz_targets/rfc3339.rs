#![no_main]

use chrono::DateTime;
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|text: &str| {
    if let Ok(time) = DateTime::parse_from_rfc3339(text) {
        black_box(time.to_rfc3339());
    }
});
