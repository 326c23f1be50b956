//! Learns an input's length fields. A field is one if raising it loses coverage, and adding as many bytes in
//! the right place brings that back.

use super::checksums;
use super::influence::Influence;
use super::parent::Parent;
use super::stability::class_in;
use super::state::State;
use crate::executor::{Halt, Observation, Observe};
use crate::input::field::Field;
use crate::input::layout::{Layout, Length, Region};
use crate::sys::counters::Hit;
use crate::sys::trace::Tracing;
use std::ops::Range;

const FILLER: [u8; 4] = [0; 4];
const MOST_RUNS: usize = 256;

/// What the unchanged input does.
struct Baseline {
    hits: Vec<Hit>,
    steps: u64,
}

impl Baseline {
    /// How many of its edges a run lacks or takes less often, and one more if it ends much sooner.
    fn loss(&self, seen: &Observation) -> usize {
        let lost =
            self.hits.iter().filter(|hit| class_in(&seen.all_hits, hit.edge) < hit.class).count();
        lost + usize::from(seen.trace.steps * 10 < self.steps * 9)
    }
}

/// The lengths of a parent. The outer ones come first, and are kept right while the inner ones are tested.
pub fn learn(state: &mut State, parent: &Parent, influence: &Influence) -> Result<Layout, Halt> {
    let (input, mut layout, started) = (&parent.input, Layout::default(), state.evaluator.runs());
    let survey = |state: &mut State, mut input: Vec<u8>| {
        if parent.is_sealed {
            checksums::mend(state, &mut input)?;
        }
        state.evaluator.evaluate(&input, Observe::survey(Some(Tracing::PathOnly)))
    };
    survey(state, input.clone())?;
    let seen = &state.evaluator.seen;
    let baseline = Baseline { hits: seen.all_hits.clone(), steps: seen.trace.steps };
    let loss = |state: &mut State, input| {
        survey(state, input).map(|_| baseline.loss(&state.evaluator.seen))
    };
    for low in (0..input.len()).filter(|&at| influence.is_low_byte(at)) {
        if state.evaluator.runs() - started > MOST_RUNS as u64 || state.evaluator.has_lost_much() {
            break;
        }
        let Some(field) = widest_field(input, low, &layout, influence) else { continue };
        let mut raised = input.clone();
        field.add(&mut raised, FILLER.len() as i64);
        let (mut best, mut least) = (None, loss(state, raised)?.div_ceil(2));
        for length in guesses(field, input) {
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
                let (mut grown, end) = (
                    input.clone(),
                    Region { range: covers.end..covers.end, within: covers.clone() },
                );
                inner
                    .iter()
                    .chain([&field])
                    .for_each(|field| field.add(&mut grown, more.len() as i64));
                layout.replace(&mut grown, &end, more);
                grown.truncate(state.hard_max_len());
                let lost = loss(state, grown)?;
                if lost < least {
                    (best, least) = (Some(length.clone()), lost);
                }
            }
        }
        best.into_iter().for_each(|length| layout.push(length));
    }
    Ok(layout)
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
    let shapes = [(4, true), (4, false), (2, true), (2, false), (1, false)];
    let mut fields = shapes
        .into_iter()
        .filter_map(|(len, order)| Field::with_low_byte(low, len, order, input.len()));
    fields.find(|field| {
        field.read(input) <= input.len() as u64
            && field
                .range()
                .all(|at| !layout.has_field_at(at) && (at == low || influence.is_high_byte(at)))
    })
}

/// What a field may cover, by the ways in which formats count.
fn guesses(field: Field, input: &[u8]) -> Vec<Length> {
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
    // All up to an offset.
    ranges.extend((value >= after).then_some(0..value));
    ranges.retain(|range| range.start <= range.end && range.end <= input.len());
    ranges.into_iter().map(|covers| Length { field, covers }).collect()
}
