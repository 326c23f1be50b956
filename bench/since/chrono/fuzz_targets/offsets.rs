#![no_main]

use chrono::{DateTime, FixedOffset, Timelike};
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: (i64, i32, u8)| {
    let (millis, east, hour) = input;
    let Some(time) = DateTime::from_timestamp_millis(millis) else { return };
    let Some(offset) = FixedOffset::east_opt(east) else { return };
    let local = time.with_timezone(&offset);
    assert_eq!(local, time);
    black_box((local.with_hour(hour.into()), local.to_rfc3339()));
});
