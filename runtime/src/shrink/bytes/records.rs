//! Passes for a format with lengths inside lengths. Each deletion lowers every length around it.

use super::shrink_roughly;
use crate::executor::Halt;
use crate::input::layout::{Layout, Length};
use crate::shrink::order::Alphabet;
use crate::shrink::shrinker::Shrinker;
use crate::shrink::subject::{PassResult, Subject};
use crate::structure::influence::Influence;
use crate::structure::lengths::{self, Effort};
use crate::structure::Tracer;
use std::ops::Range;

/// The sizes of a tag before a length, and of a checksum or padding after a record.
const MARGINS: [usize; 4] = [0, 1, 2, 4];
/// The search for the bytes that matter stops at blocks of this size.
const BLOCK: usize = 8;
/// So many of those bytes are looked at in one round. Deleting their records brings the next ones forward.
const MOST_NEEDED: usize = 512;

/// Learns the input's lengths and shrinks what they cover, until that gains nothing. Tells whether it gained.
pub fn shrink(shrinker: &mut Shrinker) -> PassResult<bool> {
    let at_first = shrinker.bytes().len();
    loop {
        let input = shrinker.bytes().to_vec();
        let layout = shrinker.with_tracer(|tracer| learn(tracer, &input))?;
        let mut records = Records { subject: shrinker, layout };
        records.delete_each()?;
        records.shrink_contents()?;
        if records.subject.bytes().len() == input.len() {
            records.delete_leftovers()?;
        }
        if shrinker.bytes().len() == input.len() {
            return Ok(input.len() < at_first);
        }
    }
}

fn learn(tracer: &mut dyn Tracer, input: &[u8]) -> Result<Layout, Halt> {
    tracer.trace(input)?;
    let (trace, mut needed) = (tracer.last().clone(), Vec::new());
    if trace.numbers.is_empty() {
        return Ok(Layout::default());
    }
    find_needed(tracer, input, 0..input.len(), &mut needed)?;
    let influence = Influence::of(tracer, input, &trace, &mut needed.into_iter())?;
    lengths::learn(input, &influence, Effort::Thorough, &mut |variant| {
        tracer.trace(&variant)?;
        Ok(Some(usize::from(tracer.has_kept_failure() != Some(true))))
    })
}

/// Lists the offsets in each small block that cannot be changed without losing the failure.
fn find_needed(
    tracer: &mut dyn Tracer,
    input: &[u8],
    block: Range<usize>,
    needed: &mut Vec<usize>,
) -> Result<(), Halt> {
    if needed.len() >= MOST_NEEDED {
        return Ok(());
    }
    let mut changed = input.to_vec();
    changed[block.clone()].iter_mut().for_each(|byte| *byte ^= 0x5b);
    tracer.trace(&changed)?;
    match tracer.has_kept_failure() {
        Some(true) => {}
        _ if block.len() <= BLOCK => needed.extend(block),
        _ => {
            let middle = block.start + block.len() / 2;
            find_needed(tracer, input, block.start..middle, needed)?;
            find_needed(tracer, input, middle..block.end, needed)?;
        }
    }
    Ok(())
}

/// A subject, and its lengths as they are now.
struct Records<'a> {
    subject: &'a mut dyn Subject,
    layout: Layout,
}

impl Records<'_> {
    /// Attempts the input without `range`, and with whatever `edit` then does.
    fn delete(&mut self, range: Range<usize>, edit: &dyn Fn(&mut [u8])) -> PassResult<bool> {
        if range.end > self.subject.bytes().len() {
            return Ok(false);
        }
        let mut candidate = self.subject.bytes().to_vec();
        let layout = self.layout.delete(&mut candidate, range);
        edit(&mut candidate);
        let is_kept = self.subject.attempt(candidate)?;
        if is_kept {
            self.layout = layout;
        }
        Ok(is_kept)
    }

    /// The outer ones go first, and take the inner ones with them.
    fn delete_each(&mut self) -> PassResult {
        let mut index = 0;
        while let Some(length) = self.layout.lengths().get(index).cloned() {
            if !self.delete_record(&length)? {
                index += 1;
            }
        }
        Ok(())
    }

    /// Deletes a record, perhaps lowering a count of it and its siblings, or else puts its contents in its place.
    fn delete_record(&mut self, length: &Length) -> PassResult<bool> {
        let (at, covers) = (length.field.at, &length.covers);
        if covers.start <= at {
            return Ok(false);
        }
        let siblings = self.layout.siblings(length, self.subject.bytes().len());
        // From one field to the next is a record's worth, whatever lies around them.
        let next = siblings.iter().find(|&&other| other > at);
        let mut spans = Vec::from_iter(next.map(|&next| at..next));
        for start in MARGINS.iter().filter_map(|&tag| at.checked_sub(tag)) {
            spans.extend(MARGINS.map(|trailer| start..covers.end + trailer));
        }
        let first = siblings.first().map_or(at, |&first| first.min(at));
        let is_count = |&place: &usize| usize::from(self.subject.bytes()[place]) == siblings.len();
        let counts = (first.saturating_sub(2 * BLOCK)..first).rev().filter(is_count).take(2);
        for count in Vec::from_iter([None].into_iter().chain(counts.map(Some))) {
            for span in spans.iter().filter(|span| count.is_none_or(|it| it < span.start)) {
                let lower = |bytes: &mut [u8]| {
                    count.iter().for_each(|&it| bytes[it] = bytes[it].wrapping_sub(1))
                };
                if self.delete(span.clone(), &lower)? {
                    return Ok(true);
                }
            }
        }
        for start in MARGINS.iter().filter_map(|&tag| at.checked_sub(tag)) {
            if self.delete(start..covers.start, &|_| {})? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Deletes short spans of a short input. A record with no contents shows no length, and may have been left.
    fn delete_leftovers(&mut self) -> PassResult {
        const SHORT: usize = 128;
        const LONGEST_HEADER: usize = 12;
        let len = self.subject.bytes().len();
        // Only the end of what a length covers has been tested, and such a record may lie before its supposed start.
        for Length { field, covers } in std::mem::take(&mut self.layout).lengths().iter().cloned() {
            self.layout
                .push(Length { field, covers: covers.start.min(field.range().end)..covers.end });
        }
        for at in (0..len).rev().filter(|_| len <= SHORT) {
            for end in at + 2..=at + LONGEST_HEADER {
                let is_covered = self
                    .layout
                    .lengths()
                    .iter()
                    .any(|it| it.covers.start <= at && end <= it.covers.end);
                if is_covered && self.delete(at..end, &|_| {})? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Shrinks each stretch that a length covers and that holds no field.
    fn shrink_contents(&mut self) -> PassResult {
        for range in self.layout.stretches().into_iter().rev() {
            shrink_roughly(&mut Contents { records: self, range })?;
        }
        Ok(())
    }
}

/// One such stretch.
struct Contents<'a, 'b> {
    records: &'a mut Records<'b>,
    range: Range<usize>,
}

impl Subject for Contents<'_, '_> {
    fn bytes(&self) -> &[u8] {
        &self.records.subject.bytes()[self.range.clone()]
    }

    fn attempt(&mut self, candidate: Vec<u8>) -> PassResult<bool> {
        let kept = self.range.start..self.range.start + candidate.len();
        let write = |bytes: &mut [u8]| bytes[kept.clone()].copy_from_slice(&candidate);
        let is_kept =
            kept.end <= self.range.end && self.records.delete(kept.end..self.range.end, &write)?;
        if is_kept {
            self.range = kept;
        }
        Ok(is_kept)
    }

    fn alphabet(&self) -> Alphabet {
        Alphabet::Binary
    }
}
