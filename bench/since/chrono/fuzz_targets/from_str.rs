#![no_main]

use chrono::{FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, Weekday};
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|text: &str| {
    black_box((text.parse::<NaiveDate>().ok(), text.parse::<NaiveTime>().ok()));
    black_box((text.parse::<NaiveDateTime>().ok(), text.parse::<FixedOffset>().ok()));
    black_box((text.parse::<Month>().ok(), text.parse::<Weekday>().ok()));
});
