//! Challenges on bytes and text.

use super::{Dice, Model};
use crate::shrink::shrink;

#[test]
fn a_needed_length_is_filled_with_zeros() {
    Model::bytes(|data| data.len() >= 8 && data.contains(&b'X'))
        .reaches(&["[0, 0, 0, 0, 0, 0, 0, 88]"], 800);
}

#[test]
fn a_checksum_follows_the_bytes_it_covers() {
    Model::bytes(|data| {
        data.split_last().is_some_and(|(&check, body)| {
            body.iter().any(|&byte| byte > 99)
                && body.iter().fold(7, |sum, byte| sum ^ byte) == check
        })
    })
    .reaches(&["[100, 99]"], 1500);
}

/// A count, then records of a tag, a big-endian length and a body, in a frame with its length.
fn records(data: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let (length, frame) = data.strip_prefix(b"RC")?.split_first_chunk()?;
    let (&count, mut rest) = frame.split_first()?;
    let mut records = Vec::new();
    for _ in 0..count {
        let (&[tag, high, low], after) = rest.split_first_chunk()?;
        let (body, after) = after.split_at_checked(u16::from_be_bytes([high, low]).into())?;
        records.push((tag, body));
        rest = after;
    }
    (u32::from_le_bytes(*length) as usize == frame.len() && rest.is_empty()).then_some(records)
}

#[test]
fn nested_lengths_and_a_count_are_mended() {
    let model = Model::bytes(|data| {
        records(data)
            .is_some_and(|all| all.iter().any(|(tag, body)| *tag == 9 && body.contains(&0xee)))
    });
    model.reaches_from(&["[82, 67, 5, 0, 0, 0, 1, 9, 0, 1, 238]"], 8000, |_, dice| {
        let count = 1 + dice.below(6);
        let (mut frame, culprit) = (vec![count as u8], dice.below(count));
        for index in 0..count {
            let (length, at) = (20 + dice.below(300), dice.below(20));
            let mut body = dice.noise(length);
            body[at] = 0xee;
            frame.push(if index == culprit { 9 } else { 10 + index as u8 });
            frame.extend((length as u16).to_be_bytes());
            frame.extend(body);
        }
        [b"RC", &(frame.len() as u32).to_le_bytes()[..], &frame].concat()
    });
}

/// Parses numbers and lists of them, and returns the greatest number that is two lists deep.
fn deep_number(text: &mut &str, depth: usize) -> Option<u32> {
    let Some(rest) = text.strip_prefix('[') else {
        let (digits, rest) = text.split_at(text.find([',', ']']).unwrap_or(text.len()));
        *text = rest;
        return digits.parse().ok().map(|n| if depth >= 2 { n } else { 0 });
    };
    *text = rest;
    let mut greatest = 0;
    loop {
        greatest = greatest.max(deep_number(text, depth + 1)?);
        let (mark, rest) = text.split_at_checked(1)?;
        *text = rest;
        match mark {
            "]" => return Some(greatest),
            "," => {}
            _ => return None,
        }
    }
}

fn random_list(dice: &mut Dice, depth: usize) -> String {
    let item = |dice: &mut Dice| match dice.below(2) {
        0 if depth < 6 => random_list(dice, depth + 1),
        _ => dice.below(1_000_000).to_string(),
    };
    let items: Vec<_> = (0..=dice.below(4)).map(|_| item(dice)).collect();
    format!("[{}]", items.join(","))
}

#[test]
fn brackets_stay_balanced_and_numerals_reach_their_bound() {
    let model = Model::typed(|text: String| {
        let mut rest = text.as_str();
        deep_number(&mut rest, 0).is_some_and(|n| n >= 987) && rest.is_empty()
    });
    model.reaches_from(&[r#""[[987]]""#], 3000, |_, dice| {
        format!("[{},[5000]]", random_list(dice, 0)).into_bytes()
    });
}

#[test]
fn a_name_used_twice_is_renamed_in_both_places() {
    let model = Model::typed(|text: String| {
        let names = |prefix| text.lines().filter_map(move |line| line.strip_prefix(prefix));
        names("let ").any(|name| !name.is_empty() && names("use ").any(|used| used == name))
    });
    model.reaches_from(&[r#""let 0\nuse 0""#], 4000, |_, dice| {
        let line = |_| format!("{} name{}\n", ["let", "use", "é"][dice.below(3)], dice.below(9));
        let lines: String = (0..60).map(line).collect();
        format!("{lines}let total\nuse total\n").into_bytes()
    });
}

#[test]
fn ten_bytes_scattered_over_a_long_input_are_found() {
    const WANTED: &[u8] = b"\xf0\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8\xf9";
    let mut dice = Dice(1);
    let mut input: Vec<u8> = dice.noise(1 << 17).iter().map(|byte| byte % 0xf0).collect();
    for (index, &byte) in WANTED.iter().enumerate() {
        input[index * 13_000 + dice.below(13_000)] = byte;
    }
    let mut model = Model::bytes(|data| data.iter().filter(|&&byte| byte >= 0xf0).eq(WANTED));
    assert_eq!(shrink(&mut model, &input).input, WANTED);
    assert!(model.runs < 5000, "{} runs", model.runs);
}

#[test]
fn bytes_at_fixed_offsets_leave_zeros_between_them() {
    let mut input = Dice(2).noise(1 << 16);
    (input[300], input[50_000]) = (7, 9);
    let mut model = Model::bytes(|data| data.get(50_000) == Some(&9) && data[300] == 7);
    let mut simplest = vec![0; 50_001];
    (simplest[300], simplest[50_000]) = (7, 9);
    assert!(shrink(&mut model, &input).input == simplest);
    assert!(model.runs < 5000, "{} runs", model.runs);
}

#[test]
fn a_table_that_overlaps_its_header_is_moved_out_of_it() {
    let mut model = Model::bytes(|data| {
        let table = || {
            let offset = u16::from_le_bytes(*data.strip_prefix(b"T(")?.first_chunk()?);
            let (&count, entries) = data.get(offset.into()..)?.split_first()?;
            entries.get(..4 * usize::from(count))
        };
        table().is_some_and(|entries| entries.chunks(4).any(|entry| entry == b"\xf1\xf2\xf3\xf4"))
    });
    let mut input = [&b"T(\x01\0"[..], &Dice(4).noise(200)].concat();
    input[90..94].copy_from_slice(b"\xf1\xf2\xf3\xf4");
    assert_eq!(shrink(&mut model, &input).input, b"T(\x04\0\x01\xf1\xf2\xf3\xf4");
}
