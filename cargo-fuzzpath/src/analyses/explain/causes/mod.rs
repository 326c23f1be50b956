//! Tells the part of an input that causes its failure from those that only keep it valid.
//!
//! A part is a cause if another value there loses the failure and still follows the failing path to near its end.
//! A wrong magic number loses the failure too, but leaves at once.

mod course;
mod lab;
mod numbers;
mod outline;
mod part;
mod parts;
mod runaway;
mod suspect;
mod verdict;

pub use lab::runs_away;
pub use verdict::{Cause, Form};

use super::oracle::TimedOracle;
use crate::common::failure::{Failure, Frame};
use crate::common::oracle::Answer;
use crate::common::scaling::Scaling;
use lab::Lab;
use outline::Outline;
use part::{Part, Shape};
use std::cmp::Reverse;
use std::ops::Range;
use std::time::Duration;
use suspect::Suspect;

/// Enough zeros for a larger size, or for the last fields of a value that tmin has cut off.
const PADDING: [usize; 2] = [256, 32];

/// Why an input fails.
#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// The likeliest first.
    pub causes: Vec<Cause>,
    /// The calls of one round, if the stack overflowed.
    pub cycle: Vec<Frame>,
    /// How the cost grows, if the run was stopped and a repetition is its cause.
    pub scaling: Option<Scaling>,
    /// Whether a loop or a recursion came to compare the same values in every round.
    pub is_stuck: bool,
    /// Whether every part was looked at in the time.
    pub is_finished: bool,
}

impl Diagnosis {
    /// The first cause, if that is an injected fault.
    pub fn fault(&self) -> Option<&Cause> {
        self.causes.first().filter(|it| matches!(it.form, Form::Fault { .. }))
    }
}

/// Finds up to `most` causes, in no more than the `time` given. The `separator` of a hunted input is none.
pub fn find(
    oracle: &mut TimedOracle,
    failure: &Failure,
    separator: Option<Range<usize>>,
    (most, time): (usize, Duration),
) -> Diagnosis {
    let mut diagnosis = Diagnosis { cycle: runaway::cycle(failure), ..Diagnosis::default() };
    let end = oracle.elapsed() + time;
    // The rest is for putting the result into words.
    oracle.allowed = end - time / 5;
    let is_bytes = failure.input.timeline().is_none();
    if let Some((cause, scaling)) =
        (runs_away(failure) && is_bytes).then(|| runaway::repetition(oracle, failure)).flatten()
    {
        return Diagnosis { causes: vec![cause], scaling, is_finished: true, ..diagnosis };
    }
    let input = failure.input.timeline().map_or(&failure.input.bytes, |it| &it.pinned);
    let Some(mut lab) = Lab::new(oracle, failure, input) else {
        return Diagnosis { is_finished: oracle.has_time(), ..diagnosis };
    };
    diagnosis.is_stuck = lab.is_stuck;
    let is_text = failure.input.debug().is_none_or(|it| it.starts_with('"'))
        && parts::text_of(input).is_some();
    let parts = match separator {
        Some(it) => parts::of_bytes(&mut lab).map(|all| {
            Vec::from_iter(all.into_iter().filter(|part| !it.contains(&part.bytes.start)))
        }),
        None => parts_of(&mut lab, failure, is_text),
    }
    .unwrap_or_default();
    let mut suspects = Vec::from_iter(parts.into_iter().rev().map(|part| Suspect::new(part, &lab)));
    diagnosis.is_finished =
        question(&mut lab, &mut suspects, is_text).is_some() && lab.oracle.has_time();
    let mut guilty = guiltiest(&lab, suspects);
    numbers::join_neighbours(&mut lab, &mut guilty, is_text);
    guilty.truncate(most);
    guilty.iter_mut().try_for_each(|it| {
        it.chart(&mut lab, is_text)?;
        numbers::settle_order(&mut lab, it)
    });
    lab.oracle.allowed = end;
    for cause in guilty.iter().filter_map(|it| verdict::state(&mut lab, it, failure)) {
        let is_named = |it: &Cause| {
            it.field.is_some()
                && it.field == cause.field
                && (it.form == Form::Field || it.at == cause.at)
        };
        if !diagnosis.causes.iter().any(is_named) {
            diagnosis.causes.push(cause);
        }
    }
    diagnosis
}

fn parts_of(lab: &mut Lab, failure: &Failure, is_text: bool) -> Option<Vec<Part>> {
    match failure.input.debug().filter(|it| !it.starts_with('"')) {
        _ if failure.input.timeline().is_some() => parts::of_steps(lab),
        Some(debug) => {
            let (outline, padded) =
                (Outline::of(debug), [&lab.base[..], &[0; PADDING[1]]].concat());
            if lab.outline(&padded)?.is_some_and(|it| outline.first_change(&it).is_none()) {
                lab.pad(PADDING[1])?;
            }
            parts::of_value(lab, &outline)
        }
        None if is_text => parts::of_bytes(lab),
        None => lab.pad(PADDING[0]).and_then(|()| parts::of_bytes(lab)),
    }
}

/// Tries values in rounds, so that all suspects have had a few whenever the time ends.
fn question(lab: &mut Lab, suspects: &mut Vec<Suspect>, is_text: bool) -> Option<()> {
    suspects.iter_mut().try_for_each(|it| it.glance(lab))?;
    suspects.retain(|it| it.best().is_some() || !it.part.slopes.is_empty() || it.value != 0);
    suspects.sort_by_cached_key(|it| Reverse(it.evidence()));
    suspects.iter_mut().try_for_each(|it| it.study(lab, is_text))?;
    suspects.sort_by_cached_key(|it| Reverse(it.evidence()));
    suspects.iter_mut().try_for_each(|it| it.approach(lab))
}

/// Those that came nearest to the failure, if that is near at all. The likeliest come first.
fn guiltiest(lab: &Lab, mut suspects: Vec<Suspect>) -> Vec<Suspect> {
    let deepest = suspects
        .iter()
        .filter_map(Suspect::depth)
        .max()
        .filter(|&it| 2 * it + 2 >= lab.course.len());
    let passes = |it: &Suspect| it.best().is_some_and(|it| it.1.answer == Answer::Passed);
    suspects.retain(|it| {
        deepest.is_some() && it.depth() == deepest && (deepest > Some(0) || passes(it))
    });
    if suspects.iter().any(|it| it.part.shape != Shape::Step) {
        suspects.retain(|it| it.part.shape != Shape::Step);
    }
    // A size that is too large is to blame, though more input would make up for it.
    let has_value = suspects.iter().any(|it| it.part.shape != Shape::End && passes(it));
    suspects.sort_by_cached_key(|it| {
        let is_second = has_value && it.part.shape == Shape::End;
        Reverse((!is_second, it.evidence(), passes(it), it.value != 0, it.part.bytes.start))
    });
    suspects
}
