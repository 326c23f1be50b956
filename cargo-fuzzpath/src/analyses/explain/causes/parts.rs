//! Cuts an input into the parts that its target reads as one.

use super::course::Slopes;
use super::lab::Lab;
use super::outline::Outline;
use super::part::{Name, Part, Shape};
use crate::base::steps::format::{Layout, Tag};
use crate::common::oracle::Answer;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// Each byte of a shorter input is looked at.
const SHORT: usize = 256;
const WIDEST: usize = 8;
/// A comparison that more bytes feed is of a sum or a hash.
const MOST_FEEDERS: usize = 12;

/// Those of an input that the target takes as bytes or as text.
pub fn of_bytes(lab: &mut Lab) -> Option<Vec<Part>> {
    let mut slopes = BTreeMap::new();
    for at in worth_a_look(lab)? {
        slopes.insert(at, slopes_of(lab, at)?);
    }
    let mut feeders = HashMap::new();
    slopes.values().flatten().for_each(|&(index, _)| *feeders.entry(index).or_insert(0) += 1);
    slopes.values_mut().for_each(|it| it.retain(|(index, _)| feeders[index] <= MOST_FEEDERS));

    let (mut parts, text) = (Vec::<Part>::new(), text_of(&lab.base[..lab.length]));
    for &at in slopes.keys() {
        if parts.last().is_none_or(|last| last.bytes.end <= at) {
            parts.push(
                text.and_then(|text| token_at(text, at))
                    .unwrap_or_else(|| number_from(at, &slopes)),
            );
        }
    }
    parts.extend(
        (lab.base.len() == lab.length).then(|| Part::new(lab.length..lab.length, Shape::End)),
    );
    Some(parts)
}

/// The input, if it reads as text.
pub fn text_of(input: &[u8]) -> Option<&str> {
    let is_odd = |letter: &char| letter.is_control() && !letter.is_whitespace();
    str::from_utf8(input).ok().filter(|text| 4 * text.chars().filter(is_odd).count() < text.len())
}

/// The numeral or the wide character that a byte is part of.
fn token_at(text: &str, at: usize) -> Option<Part> {
    let (before, after) = text.as_bytes().split_at(at);
    let is_digit = |byte: &&u8| byte.is_ascii_digit();
    let digits = at - before.iter().rev().take_while(is_digit).count()
        ..at + after.iter().take_while(is_digit).count();
    if digits.end > at && digits.len() > 1 {
        return Some(Part::new(digits, Shape::Decimal));
    }
    let start = (0..=at).rfind(|&it| text.is_char_boundary(it))?;
    let len = text[start..].chars().next()?.len_utf8();
    (len > 1).then(|| Part::new(start..start + len, Shape::Letter))
}

/// The longest number from a byte on: each of its bytes moves one comparison 256 times as far as its neighbour.
fn number_from(at: usize, slopes: &BTreeMap<usize, Slopes>) -> Part {
    let slope = |at: usize, index: usize| {
        Some(slopes.get(&at)?.iter().find(|it| it.0 == index)?.1.unsigned_abs())
    };
    let mut best = (1, false);
    for &(index, _) in &slopes[&at] {
        for is_big_endian in [false, true] {
            let goes_on = |next: &usize| {
                let (first, second) = (slope(next - 1, index), slope(*next, index));
                let (high, low) = if is_big_endian { (first, second) } else { (second, first) };
                high.is_some() && high == low.and_then(|low| low.checked_mul(256))
            };
            let len = 1 + (at + 1..at + WIDEST).take_while(goes_on).count();
            best = if len > best.0 { (len, is_big_endian) } else { best };
        }
    }
    let (len, is_big_endian) = best;
    let slopes = slopes[&if is_big_endian { at + len - 1 } else { at }].clone();
    Part { slopes, ..Part::new(at..at + len, Shape::Binary { is_big_endian }) }
}

/// What adding one to a byte does to the comparisons.
fn slopes_of(lab: &mut Lab, at: usize) -> Option<Slopes> {
    let mut changed = lab.base.clone();
    changed[at] ^= 1;
    let (traced, is_raised) = (lab.trace(&changed)?, changed[at] > lab.base[at]);
    let slopes = lab.course.slopes(&traced.branches).into_iter();
    Some(
        slopes
            .map(|(index, slope)| (index, if is_raised { slope } else { slope.wrapping_neg() }))
            .collect(),
    )
}

/// The offsets of a short input, and those of a long one near which a change loses the failure.
fn worth_a_look(lab: &mut Lab) -> Option<Vec<usize>> {
    const BLOCK: usize = 16;
    const MOST: usize = 1024;
    if lab.length <= SHORT {
        return Some((0..lab.length).collect());
    }
    let (mut waiting, mut offsets) = (vec![Range { start: 0, end: lab.length }], Vec::new());
    // The last bytes go first, since the last that were read are the likeliest.
    while let Some(block) = waiting.pop().filter(|_| offsets.len() < MOST) {
        // A number may lie across the end of a block.
        let wide = block.start.saturating_sub(WIDEST / 2)..lab.length.min(block.end + WIDEST / 2);
        let mut matters = false;
        for change in [|byte: u8| byte ^ 0x55, |byte| if byte == 0 { 0xff } else { 0 }] {
            let mut changed = lab.base.clone();
            changed[wide.clone()].iter_mut().for_each(|byte| *byte = change(*byte));
            matters = matters || lab.trace(&changed)?.answer != Answer::SameFailure;
        }
        let middle = block.start + block.len() / 2;
        match matters {
            true if block.len() > BLOCK => waiting.extend([block.start..middle, middle..block.end]),
            true => offsets.extend(wide),
            false => {}
        }
    }
    offsets.sort_unstable();
    offsets.dedup();
    Some(offsets)
}

/// Those of a typed input, each by the field that it changes.
pub fn of_value(lab: &mut Lab, outline: &Outline) -> Option<Vec<Part>> {
    let mut effects = Vec::new();
    for at in worth_a_look(lab)?.into_iter().chain(lab.length..lab.base.len()) {
        // Flags are in the lowest bit, and the tags of enums in the highest.
        for mask in [1, 0x80] {
            let mut changed = lab.base.clone();
            changed[at] ^= mask;
            let Some(other) = lab.outline(&changed)? else { continue };
            let Some(path) = outline.first_change(&other) else { continue };
            let number = |it: &Outline| it.at(path)?.parse::<i128>().ok();
            let step = number(outline).zip(number(&other)).map(|(old, new)| old.abs_diff(new));
            effects.push((at, path, step));
            break;
        }
    }
    let is_one = |a: &(usize, &str, _), b: &(usize, &str, _)| a.0 + 1 == b.0 && a.1 == b.1;
    let mut parts = Vec::new();
    for field in effects.chunk_by(is_one) {
        let (path, is_text) =
            (field[0].1, outline.at(field[0].1).is_some_and(|it| it.starts_with('"')));
        for run in field.chunks(if is_text { 1 } else { WIDEST }) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let shape = Shape::Binary { is_big_endian: last.2 == Some(1) && first.2 != Some(1) };
            let slopes = slopes_of(lab, if last.2 == Some(1) { last.0 } else { first.0 })?;
            parts.push(Part {
                bytes: first.0..last.0 + 1,
                shape,
                name: Name::Field(path.to_owned()),
                slopes,
            });
        }
    }
    Some(parts)
}

/// Those of a pinned timeline: its arguments, and its steps.
pub fn of_steps(lab: &mut Lab) -> Option<Vec<Part>> {
    const MOST_BYTES: usize = 32;
    let (mut layout, mut parts) = (Layout::default(), Vec::new());
    layout.read(&lab.base);
    for (index, step) in layout.steps.iter().enumerate() {
        for argument in &layout.arguments[step.arguments.clone()] {
            let (name, bytes) = (Name::Step(index, Some(argument.name)), argument.value.clone());
            let shapes = match argument.tag {
                Tag::Unsigned | Tag::Signed => {
                    vec![Part::new(
                        bytes,
                        Shape::Argument { is_signed: argument.tag == Tag::Signed },
                    )]
                }
                Tag::Bytes if bytes.is_empty() => {
                    vec![Part::new(bytes, Shape::Argument { is_signed: false })]
                }
                Tag::Bytes if bytes.len() <= WIDEST => {
                    vec![Part::new(bytes, Shape::Binary { is_big_endian: false })]
                }
                Tag::Bytes => bytes.take(MOST_BYTES).map(Part::byte).collect(),
                Tag::Reference | Tag::Seed => Vec::new(),
            };
            parts.extend(shapes.into_iter().map(|part| Part { name: name.clone(), ..part }));
        }
        parts.push(Part {
            name: Name::Step(index, None),
            ..Part::new(step.bytes.clone(), Shape::Step)
        });
    }
    Some(parts)
}
