//! Durations and sizes, as people write them.

use std::time::Duration;

/// Splits `1.5 h` into its number and its unit in lower case.
fn split(text: &str) -> Option<(f64, String)> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim().to_lowercase()))
}

/// A duration. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = split(text).and_then(|(number, unit)| match unit.as_str() {
        "ms" => Some(number / 1000.0),
        "" | "s" | "sec" | "secs" | "second" | "seconds" => Some(number),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(number * 60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(number * 3600.0),
        "d" | "day" | "days" => Some(number * 86_400.0),
        _ => None,
    });
    let seconds = seconds
        .filter(|&seconds| seconds < 1e9)
        .ok_or("write a duration such as 90, 90s, 10min or 1.5h")?;
    Ok(Duration::from_secs_f64(seconds))
}

/// A duration that is not zero, which would mean either no time or no limit.
pub fn positive_duration(text: &str) -> Result<Duration, String> {
    Some(duration(text)?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "give more than zero, or leave the option out".to_owned())
}

/// A size. A bare number is bytes, and each unit is 1,024 times the one before.
fn size(text: &str) -> Result<u64, String> {
    let bytes = split(text).and_then(|(number, unit)| match unit.as_str() {
        "" | "b" => Some(number).filter(|number| number.fract() == 0.0),
        "k" | "kb" | "kib" => Some(number * f64::from(1 << 10)),
        "m" | "mb" | "mib" => Some(number * f64::from(1 << 20)),
        "g" | "gb" | "gib" => Some(number * f64::from(1 << 30)),
        _ => None,
    });
    Ok(bytes.filter(|&bytes| bytes < 1e15).ok_or("write a size such as 4096, 4k or 2GiB")? as u64)
}

/// The binary would refuse a longer input.
pub const MAX_INPUT: u64 = 64 << 20;

/// The length of an input, within the runtime's limit.
pub fn input_len(text: &str) -> Result<u64, String> {
    Some(size(text)?)
        .filter(|len| (1..=MAX_INPUT).contains(len))
        .ok_or_else(|| "give a length from 1 byte to 64MiB".to_owned())
}

/// An amount of memory. Whoever writes 2048 most likely means mebibytes, so that is refused.
pub fn memory(text: &str) -> Result<u64, String> {
    match size(text)? {
        1..0x10_0000 => {
            Err("no process fits in that; give a unit, as in 512MiB or 4GiB".to_owned())
        }
        bytes => Ok(bytes),
    }
}

/// A degree of belief.
pub fn degree(text: &str) -> Result<f64, String> {
    let degree = text.parse().ok().filter(|&degree| degree > 0.0 && degree <= 1.0);
    degree.ok_or_else(|| "write a number above 0 and at most 1".to_owned())
}

/// A duration in its two largest units.
pub fn show_duration(seconds: f64) -> String {
    let whole = seconds as u64;
    match whole {
        0..10 => format!("{seconds:.1}s"),
        10..60 => format!("{whole}s"),
        60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        3600..172_800 => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        _ => format!("{}d{:02}h", whole / 86_400, whole / 3600 % 24),
    }
}

/// A count to about three figures.
pub fn show_count(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{}k", count / 1000),
        1_000_000..1_000_000_000 => format!("{:.1}M", count as f64 / 1e6),
        _ => format!("{:.1}G", count as f64 / 1e9),
    }
}

/// A count with commas between the thousands.
pub fn grouped(count: u64) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// A count and its noun, which takes an `s` unless there is one.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_and_sizes_are_read_as_people_write_them() {
        let seconds = ["90", "90s", "1.5h", "10 min", "250ms"]
            .map(|text| duration(text).unwrap().as_secs_f64());
        assert_eq!(seconds, [90.0, 90.0, 5400.0, 600.0, 0.25]);
        assert_eq!(["4096", "4k", "4KiB", "4 kB"].map(|text| size(text).unwrap()), [4096; 4]);
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "s", "-1", "1..2", "ten", "5 parsecs", "1e3", "99999999999999999999"] {
            assert!(duration(text).is_err() && size(text).is_err(), "{text}");
        }
        assert!(memory("2048").is_err() && size("1.5").is_err());
    }
}
