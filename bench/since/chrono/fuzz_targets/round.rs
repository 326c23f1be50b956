#![no_main]

use chrono::{DateTime, DurationRound, SubsecRound, TimeDelta};
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: (i64, i64, u16)| {
    let (nanos, span, digits) = input;
    let (time, span) = (DateTime::from_timestamp_nanos(nanos), TimeDelta::nanoseconds(span));
    black_box((time.duration_round(span).ok(), time.duration_trunc(span).ok()));
    black_box((time.round_subsecs(digits), time.trunc_subsecs(digits)));
});
