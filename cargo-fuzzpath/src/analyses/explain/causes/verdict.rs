//! From a suspect to a cause, in the terms that the target's author knows.

use super::super::history::describe_byte;
use super::lab::Lab;
use super::outline;
use super::part::{Name, Shape};
use super::suspect::Suspect;
use crate::common::failure::{Failure, Frame, Meaning};
use crate::common::oracle::Answer;
use crate::common::repeats;
use crate::common::scaling::Sample;
use std::collections::BTreeMap;

/// A part of an input that has the wrong value: with another, the run comes to the failure and gets past it.
#[derive(Clone, Debug)]
pub struct Cause {
    /// In bytes, or in steps from 0.
    pub at: usize,
    pub length: usize,
    /// The path of a typed input's field, or the name of a step's argument.
    pub field: Option<String>,
    pub form: Form,
    pub value: String,
    /// Other values, each the first and the last of a range. The nearest to `value` come first.
    pub cures: Vec<[String; 2]>,
    /// Whether there was time to find where those ranges end.
    pub is_charted: bool,
    /// Whether the run passes with those, and does not fail in another way further on.
    pub passes: bool,
    /// Where such a run and the failing one part.
    pub location: Option<Frame>,
    /// The last test of the value on another line, which let it through.
    pub last_check: Option<Frame>,
    /// The input with the best of those values.
    pub cured: Vec<u8>,
    /// Two large cures, with the branches that each takes.
    pub work: Option<[Sample; 2]>,
}

/// What kind of part a cause is.
#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Bytes,
    /// Nothing shows the order of bytes that are all alike, if any other value will do.
    Number {
        is_big_endian: Option<bool>,
    },
    Field,
    /// The input's end. Its values are lengths.
    End,
    /// An argument of the step with this text.
    Argument(String),
    /// A chance that came in the step with this text, and the later steps that it takes to show, each with its index.
    Fault {
        step: String,
        then: Vec<(usize, String)>,
    },
    /// A value that a hunted target drew for this call.
    Drawn(String),
    /// A step, whose cure is to leave it out.
    Step,
    /// This piece over and over, or pieces like it. Its values are counts.
    Repetition {
        part: repeats::Part,
        is_exact: bool,
    },
}

/// States the case against a suspect that has a best value.
pub fn state(lab: &mut Lab, suspect: &Suspect, failure: &Failure) -> Option<Cause> {
    let (part, (cure, best)) = (&suspect.part, suspect.best()?);
    let step = |index: usize| failure.input.timeline().and_then(|it| it.steps.get(index)).cloned();
    let (mut at, mut length, mut field) = (part.bytes.start, part.bytes.len(), None);
    let form = match (&part.name, part.shape) {
        (&Name::Step(index, hash), _) => {
            let text = step(index)?;
            field = hash.and_then(|hash| Some(outline::argument(&text, hash)?.0.to_owned()));
            (at, length) = (index, 1);
            hash.map_or(Form::Step, |_| Form::Argument(text))
        }
        (Name::Field(path), _) => {
            field = Some(path.clone()).filter(|path| !path.is_empty());
            Form::Field
        }
        (_, Shape::End) => Form::End,
        (_, Shape::Binary { is_big_endian }) if length > 1 => {
            let is_even = lab.base[part.bytes.clone()].windows(2).all(|pair| pair[0] == pair[1]);
            let is_any_cure = suspect.trials.keys().all(|&value| suspect.is_cure(value));
            Form::Number { is_big_endian: (!is_even || !is_any_cure).then_some(is_big_endian) }
        }
        _ => Form::Bytes,
    };
    let value = shown(lab, suspect, suspect.value)?;
    let [location, last_check] = places(lab, suspect, failure);
    let (cures, passes, work) = (cures(lab, suspect), best.answer == Answer::Passed, work(suspect));
    let cured = part.with(&lab.base, cure);
    Some(Cause {
        at,
        length,
        field,
        form,
        value,
        cures,
        is_charted: suspect.is_charted,
        passes,
        location,
        last_check,
        cured,
        work,
    })
}

/// A value as the target sees it.
fn shown(lab: &mut Lab, Suspect { part, .. }: &Suspect, value: i128) -> Option<String> {
    let input = part.with(&lab.base, value);
    Some(match (&part.name, part.shape) {
        (Name::Field(path), _) => lab.outline(&input)??.at(path)?.to_owned(),
        (&Name::Step(index, hash), _) => {
            let Some(Meaning::Steps { timeline }) = lab.oracle.decode(&input)? else { return None };
            let step = timeline.steps.get(index)?;
            hash.and_then(|hash| outline::argument(step, hash))
                .map_or(step.as_str(), |it| it.1)
                .to_owned()
        }
        (_, Shape::Letter) => format!("{:?}", char::from_u32(value as u32)?),
        (_, Shape::Decimal) if value == i128::MAX => {
            String::from_utf8_lossy(&lab.base[part.bytes.clone()]).into()
        }
        (_, Shape::Binary { .. }) if part.bytes.len() == 1 => describe_byte(value as u8),
        _ => value.to_string(),
    })
}

/// The ranges in which every value that was tried is a cure.
fn cures(lab: &mut Lab, suspect: &Suspect) -> Vec<[String; 2]> {
    if suspect.part.shape == Shape::Step {
        return Vec::new();
    }
    // A decoder may wrap a number into a range or give it a sign, and its order is the one that counts.
    let (mut tried, mut own, mut others) =
        (BTreeMap::new(), suspect.value, Vec::<[String; 2]>::new());
    let mut values = Vec::from_iter(suspect.trials.keys().copied().chain([suspect.value]));
    values.sort_by_key(|value| value.abs_diff(suspect.value));
    for value in values {
        let (Some(text), is_cure) = (shown(lab, suspect, value), suspect.is_cure(value)) else {
            continue;
        };
        match if suspect.part.name == Name::Bytes { Ok(value) } else { text.parse() } {
            Ok(number) => {
                own = if value == suspect.value { number } else { own };
                tried.entry(number).or_insert((text, is_cure));
            }
            Err(_) if is_cure && others.iter().all(|it| it[0] != text) => {
                others.push([text.clone(), text])
            }
            Err(_) => {}
        }
    }
    let tried = Vec::from_iter(tried);
    let mut runs =
        Vec::from_iter(tried.chunk_by(|a, b| a.1 .1 == b.1 .1).filter(|run| run[0].1 .1));
    runs.sort_by_key(|run| run.iter().map(|it| it.0.abs_diff(own)).min());
    runs.iter()
        .map(|run| [0, run.len() - 1].map(|end| run[end].1 .0.clone()))
        .chain(others)
        .collect()
}

/// Where the runs part, and the last test of the value before that.
fn places(lab: &mut Lab, suspect: &Suspect, failure: &Failure) -> [Option<Frame>; 2] {
    const MOST: usize = 32;
    let parting =
        suspect.best().and_then(|(_, best)| lab.course.parting(best.closeness)).unwrap_or(0);
    // Checks for overflow have no hook, and an edge to a panic has no line of its own.
    let location = match parting + 2 >= lab.course.branches.len() && !failure.was_stopped() {
        true => None,
        false => {
            lab.places(&Vec::from_iter((0..=parting).rev().take(MOST))).into_iter().flatten().next()
        }
    };
    let location = location.or(failure.location.clone());
    let checks = suspect.part.slopes.iter().rev().map(|it| it.0).filter(|&index| index < parting);
    // The steps of a checksum compare the value too, but turn none away.
    let exits =
        Vec::from_iter(suspect.trials.values().filter_map(|it| lab.course.parting(it.closeness)));
    let checks = Vec::from_iter(checks.filter(|index| exits.contains(index)).take(MOST));
    let is_elsewhere = |check: &Frame| {
        let is_at = |at: &Frame| at.line == check.line && check.file.ends_with(&at.file);
        !location.iter().chain(&failure.location).any(is_at) && !check.file.contains("/arbitrary-")
    };
    let last_check = lab.places(&checks).into_iter().flatten().find(is_elsewhere);
    [location, last_check]
}

fn work(suspect: &Suspect) -> Option<[Sample; 2]> {
    let cures = suspect
        .trials
        .iter()
        .rev()
        .filter(|(&value, _)| value < suspect.value && suspect.is_cure(value));
    let mut samples = cures.filter_map(|(&value, it)| Some((u64::try_from(value).ok()?, it.work)));
    let last = samples.next()?;
    Some([samples.find(|it| it.0 > 0 && it.0 <= last.0.div_ceil(2) && it.0 < last.0)?, last])
}
