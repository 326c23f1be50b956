#![no_main]

use chrono::DateTime;
use libfuzzer_sys::fuzz_target;
use std::fmt::Write;

fuzz_target!(|input: (i64, u32, &str)| {
    let (seconds, nanos, format) = input;
    let Some(time) = DateTime::from_timestamp(seconds, nanos) else { return };
    let _ = write!(String::new(), "{}", time.format(format));
});
