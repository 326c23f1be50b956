//! Learns an input's length fields. A field is one if raising it loses something, and adding as many bytes in
//! the right place brings that back.

use super::influence::Influence;
use crate::base::sorted::sort_by_key;
use crate::executor::Halt;
use crate::input::field::Field;
use crate::input::layout::{Layout, Length, Region};
use std::cmp::Reverse;
use std::ops::Range;

const FILLER: [u8; 4] = [0; 4];

/// Runs a variant, and says how much it has lost of what the input does. `None` ends the work.
pub type Loss<'a> = dyn FnMut(Vec<u8>) -> Result<Option<usize>, Halt> + 'a;

/// How many ways of counting are tried for each field.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Those in which a tag is as wide as the field.
    Quick,
    Thorough,
}

/// The lengths of an input. The outer ones come first, and are kept right while the inner ones are tested.
pub fn learn(
    input: &[u8],
    influence: &Influence,
    effort: Effort,
    loss: &mut Loss,
) -> Result<Layout, Halt> {
    let mut layout = Layout::default();
    for low in (0..input.len()).filter(|&at| influence.is_low_byte(at)) {
        let Some(field) = widest_field(input, low, &layout, influence) else { continue };
        let mut raised = input.to_vec();
        field.add(&mut raised, FILLER.len() as i64);
        let Some(lost) = loss(raised)? else { break };
        let (mut best, mut least) = (None, lost.div_ceil(2));
        let mut guesses = guesses(field, input, effort);
        if effort == Effort::Thorough {
            put_likely_first(&mut guesses, &layout, input);
        }
        for length in guesses {
            let covers = &length.covers;
            // A copy suits a list of records, and zeros most else. What must fill its length exactly grows with it.
            let copy = Some(&input[covers.clone()]).filter(|it| covers.start > 0 && !it.is_empty());
            let inner = ending_with(covers, input, &layout, influence);
            let together = Some((&FILLER[..], &inner[..])).filter(|_| !inner.is_empty());
            for (more, inner) in
                copy.into_iter().chain([&FILLER[..]]).map(|more| (more, &[][..])).chain(together)
            {
                if least == 0 {
                    break;
                }
                let mut grown = input.to_vec();
                inner
                    .iter()
                    .chain([&field])
                    .for_each(|field| field.add(&mut grown, more.len() as i64));
                let end = Region { range: covers.end..covers.end, within: covers.clone() };
                layout.replace(&mut grown, &end, more);
                if let Some(lost) = loss(grown)?.filter(|&lost| lost < least) {
                    (best, least) = (Some(length.clone()), lost);
                }
            }
        }
        best.into_iter().for_each(|length| layout.push(length));
    }
    Ok(layout)
}

/// A wrong guess can hold too, as when it takes in an empty record. But a format mostly counts in one way, and
/// its last record ends with what is around it.
fn put_likely_first(guesses: &mut [Length], layout: &Layout, input: &[u8]) {
    let way = |Length { field, covers }: &Length| {
        let after = field.range().end;
        (
            covers.start.wrapping_sub(after),
            covers.end.wrapping_sub(after + field.read(input) as usize),
        )
    };
    sort_by_key(guesses, |guess| {
        let end = layout.lengths().iter().rfind(|it| it.covers.contains(&guess.field.at));
        let end = end.map_or(input.len(), |it| it.covers.end);
        let uses = layout.lengths().iter().filter(|it| way(it) == way(guess)).count();
        (guess.covers.end > end, Reverse(uses), guess.covers.end != end)
    });
}

/// The fields within a range that may each count the bytes from there to its end.
fn ending_with(
    range: &Range<usize>,
    input: &[u8],
    layout: &Layout,
    influence: &Influence,
) -> Vec<Field> {
    let fields = range
        .clone()
        .filter(|&at| range.start > 0 && influence.is_low_byte(at))
        .filter_map(|low| widest_field(input, low, layout, influence));
    fields.filter(|field| field.range().end + field.read(input) as usize == range.end).collect()
}

/// The widest field with this low byte whose value could be a length.
fn widest_field(input: &[u8], low: usize, layout: &Layout, influence: &Influence) -> Option<Field> {
    let shapes =
        [8, 4, 3, 2].into_iter().flat_map(|len| [(len, true), (len, false)]).chain([(1, false)]);
    let mut fields =
        shapes.filter_map(|(len, order)| Field::with_low_byte(low, len, order, input.len()));
    fields.find(|field| {
        field.read(input) <= input.len() as u64
            && field
                .range()
                .all(|at| !layout.has_field_at(at) && (at == low || influence.is_high_byte(at)))
    })
}

/// What a field may cover, by the ways in which formats count.
fn guesses(field: Field, input: &[u8], effort: Effort) -> Vec<Length> {
    let (value, Field { at, len, .. }) = (field.read(input) as usize, field);
    let after = at + len;
    let mut ranges = vec![
        // What follows a tag after it, or what follows it. Bytes that are added before the true end may do no
        // harm, so the later end comes first.
        after + len..after + len + value,
        after..after + value,
        // The whole record, with or without such a tag, or with one before it.
        after + len..at + value,
        after..at + value,
        after..(at + value).saturating_sub(len),
    ];
    for tag in [0, 1, 2, 3, 4, 8].into_iter().filter(|_| effort == Effort::Thorough) {
        let start = after + tag;
        let ends = [start + value, after + value, at + value];
        let counting_one_before = after..(at + value).saturating_sub(tag);
        for range in ends.map(|end| start..end).into_iter().chain([counting_one_before]) {
            if !ranges.contains(&range) {
                ranges.push(range);
            }
        }
    }
    // All up to an offset.
    ranges.extend((value >= after).then_some(0..value));
    ranges.retain(|range| range.start <= range.end && range.end <= input.len());
    ranges.into_iter().map(|covers| Length { field, covers }).collect()
}
