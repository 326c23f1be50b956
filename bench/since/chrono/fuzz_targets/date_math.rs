#![no_main]

use chrono::{Days, Months, NaiveDate};
use libfuzzer_sys::fuzz_target;
use std::hint::black_box;

fuzz_target!(|input: (i32, u16, u32)| {
    let (day, months, days) = input;
    let Some(date) = NaiveDate::from_num_days_from_ce_opt(day) else { return };
    let (months, days) = (Months::new(months.into()), Days::new(days.into()));
    black_box((date.checked_add_months(months), date.checked_sub_months(months)));
    black_box((date.checked_add_days(days), date.checked_sub_days(days)));
});
