//! Reads durations such as `90 seconds`. It has a fault for the fuzzer to find.

/// The number of seconds that `text` stands for.
pub fn seconds(text: &str) -> Option<u32> {
    let (number, unit) = text.split_once(' ')?;
    let number: u32 = number.parse().ok()?;
    match unit {
        "seconds" => Some(number),
        "minutes" => number.checked_mul(60),
        "hours" => number.checked_mul(3600),
        "days" => Some(number * 86_400),
        _ => None,
    }
}
