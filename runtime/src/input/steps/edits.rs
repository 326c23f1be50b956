//! What the edits that are made for plain bytes become in a timeline.

use super::format::{Layout, Tag, HEADER};
use crate::input::bytes::goals::Goal;
use crate::input::edit::{Edit, Short};
use crate::sys::trace::MAX_TEXT;
use std::ops::Range;

/// Deletes steps from a timeline that has a header, for as long as `is_as_good` agrees.
pub fn trim<E>(
    timeline: &[u8],
    budget: usize,
    is_as_good: &mut dyn FnMut(&[u8]) -> Result<bool, E>,
) -> Result<Vec<u8>, E> {
    let mut layout = Layout::default();
    layout.read(timeline);
    let mut steps: Vec<&[u8]> =
        layout.steps.iter().map(|step| &timeline[step.bytes.clone()]).collect();
    let joined = |steps: &[&[u8]]| [&HEADER[..], &steps.concat()].concat();
    // The state that made the news is then the one that new steps start from.
    let mut least = 0;
    while least < steps.len() {
        let middle = least.midpoint(steps.len());
        match is_as_good(&joined(&steps[..middle]))? {
            true => steps.truncate(middle),
            false => least = middle + 1,
        }
    }
    crate::input::trim::trim(&mut steps, budget, |steps| is_as_good(&joined(steps)))?;
    Ok(joined(&steps))
}

/// Drops the edits that would change more than one of a timeline's values, and adds those that give
/// a value the length that it was compared with.
pub fn fit_to_values(timeline: &[u8], goals: &[Goal], edits: &mut Vec<Edit>) {
    let mut layout = Layout::default();
    layout.read(timeline);
    edits.retain(|edit| {
        let Edit::Replace { at, len, with } = *edit else { return false };
        let index = layout.arguments.partition_point(|it| it.value.end < at + len);
        let argument = layout.arguments.get(index).filter(|it| it.tag != Tag::Reference);
        with.len() == len && argument.is_some_and(|it| it.value.start <= at)
    });
    for goal in goals.iter().filter(|goal| goal.width == 8) {
        let values = layout.arguments.iter().filter(|it| it.tag == Tag::Bytes);
        edits.extend(values.filter_map(|it| resized(timeline, it.value.clone(), goal)).take(2));
    }
}

/// The edit that meets a goal, if that is about the length of the text in this value.
fn resized(input: &[u8], value: Range<usize>, goal: &Goal) -> Option<Edit> {
    let text = input[value.clone()].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let len = u16::try_from(goal.want).ok().filter(|&len| usize::from(len) + 2 <= MAX_TEXT)?;
    // Varied letters can be told apart when they turn up in the next comparison.
    let letters = (b'a'..=b'z').cycle().take(len.into());
    let new: Vec<u8> = len.to_le_bytes().into_iter().chain(letters).collect();
    let edit = Edit::Replace { at: value.start - 2, len: value.len() + 2, with: Short::new(&new) };
    (text.len() as u64 == goal.have).then_some(edit)
}
