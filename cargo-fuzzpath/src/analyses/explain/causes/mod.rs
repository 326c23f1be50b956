//! Tells the part of an input that causes its failure from those that only keep it valid.
//!
//! A part is a cause if another value there loses the failure and still follows the failing path to near its end.
//! A wrong magic number loses the failure too, but leaves at once.

mod course;
mod lab;
mod outline;
mod part;
mod parts;
mod runaway;
mod suspect;
mod verdict;

pub use verdict::{Cause, Form};

use super::oracle::TimedOracle;
use crate::common::failure::{Failure, Frame, Kind};
use crate::common::oracle::Answer;
use crate::common::scaling::Scaling;
use lab::Lab;
use outline::Outline;
use part::{Name, Part, Shape};
use std::cmp::Reverse;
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

/// Finds up to `most` causes, in no more than the `time` given.
pub fn find(oracle: &mut TimedOracle, failure: &Failure, most: usize, time: Duration) -> Diagnosis {
    let mut diagnosis = Diagnosis { cycle: runaway::cycle(failure), ..Diagnosis::default() };
    let end = oracle.elapsed() + time;
    // The rest is for putting the result into words.
    oracle.allowed = end - time / 5;
    let runs_away = failure.was_stopped() || failure.kind() == Kind::StackOverflow;
    let is_bytes = failure.input.timeline().is_none();
    if let Some((cause, scaling)) =
        (runs_away && is_bytes).then(|| runaway::repetition(oracle, failure)).flatten()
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
    let parts = parts_of(&mut lab, failure, is_text).unwrap_or_default();
    let mut suspects = Vec::from_iter(parts.into_iter().rev().map(|part| Suspect::new(part, &lab)));
    diagnosis.is_finished =
        question(&mut lab, &mut suspects, is_text).is_some() && lab.oracle.has_time();
    let mut guilty = guiltiest(&lab, suspects);
    join_neighbours(&mut lab, &mut guilty, is_text);
    guilty.truncate(most);
    guilty.iter_mut().try_for_each(|it| it.chart(&mut lab, is_text));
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
    let depth = |it: &Suspect| it.evidence().map(|it| it.0);
    let deepest =
        suspects.iter().filter_map(depth).max().filter(|&it| 2 * it + 2 >= lab.course.len());
    suspects.retain(|it| deepest.is_some() && depth(it) == deepest);
    if suspects.iter().any(|it| it.part.shape != Shape::Step) {
        suspects.retain(|it| it.part.shape != Shape::Step);
    }
    let passes = |it: &Suspect| it.best().is_some_and(|it| it.1.answer == Answer::Passed);
    suspects.sort_by_cached_key(|it| {
        Reverse((it.evidence(), passes(it), it.value != 0, it.part.bytes.start))
    });
    suspects
}

/// Makes one number of guilty bytes that lie side by side and feed no comparison, as in a sum that overflows.
fn join_neighbours(lab: &mut Lab, guilty: &mut Vec<Suspect>, is_text: bool) -> Option<()> {
    let is_loose = |it: &Suspect| {
        let Part { bytes, name, slopes, .. } = &it.part;
        !is_text && bytes.len() == 1 && *name == Name::Bytes && slopes.is_empty()
    };
    let mut offsets =
        Vec::from_iter(guilty.iter().filter(|it| is_loose(it)).map(|it| it.part.bytes.start));
    offsets.sort_unstable();
    for run in offsets.chunk_by(|a, b| a + 1 == *b).filter(|run| run.len() > 1) {
        let runs = [8, 4, 2].into_iter().flat_map(|width| run.windows(width));
        for (bytes, is_big_endian) in
            runs.flat_map(|it| [false, true].map(|order| (it[0]..it[0] + it.len(), order)))
        {
            let is_within = |it: &Suspect| is_loose(it) && bytes.contains(&it.part.bytes.start);
            let Some(first) = guilty
                .iter()
                .position(is_within)
                .filter(|_| guilty.iter().filter(|it| is_within(it)).count() == bytes.len())
            else {
                continue;
            };
            // If that is its highest byte, all the others cannot make up for it.
            let mut number =
                Suspect::new(Part::new(bytes.clone(), Shape::Binary { is_big_endian }), lab);
            number.try_each(lab, [number.part.bounds().1 >> 8])?;
            if number
                .evidence()
                .is_some_and(|it| Some(it.0) >= guilty[first].evidence().map(|it| it.0))
            {
                number.study(lab, false)?;
                guilty[first] = number;
                guilty.retain(|it| !is_within(it));
            }
        }
    }
    Some(())
}
