#![no_main]

use chrono::{Datelike, NaiveDate};
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: (i32, u8, u16)| {
    let (year, month, day) = input;
    let Some(date) = NaiveDate::from_yo_opt(year, day.into()) else { return };
    let week = date.iso_week();
    assert_eq!(NaiveDate::from_isoywd_opt(week.year(), week.week(), date.weekday()), Some(date));
    black_box((date.with_month(month.into()), date.succ_opt(), date.pred_opt()));
});
