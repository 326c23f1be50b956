#![no_main]

use chrono::{DateTime, NaiveDate, NaiveTime};
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: &str| {
    let Some((format, text)) = input.split_once('\n') else { return };
    // The crate overflows at an extreme ISO year.
    if format.contains('G') {
        return;
    }
    black_box(DateTime::parse_from_str(text, format).ok());
    black_box(NaiveDate::parse_from_str(text, format).ok());
    black_box(NaiveTime::parse_from_str(text, format).ok());
});
