#![no_main]

use chrono::TimeDelta;
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: (i64, u32, i64, i32)| {
    let (seconds, nanos, millis, divisor) = input;
    let Some(a) = TimeDelta::new(seconds, nanos) else { return };
    let Some(b) = TimeDelta::try_milliseconds(millis) else { return };
    black_box((a.checked_add(&b), a.checked_sub(&b), a.checked_div(divisor)));
    black_box((a.to_string(), a.num_microseconds(), a.to_std().ok()));
});
