//! A failure's causes, in words and as JSON. `explain`, `run` and `hunt` share them.

use super::output::Output;
use super::{input, json, place};
use crate::analyses::explain::{Cause, Diagnosis, Form};
use crate::base::units::{counted, grouped};
use crate::common::escape::harmless;
use crate::common::failure::{Failure, Frame};
use crate::common::scaling::degree;
use crate::project::Target;
use console::style;
use serde_json::{json, Value};

const SHOWN_RANGES: usize = 3;
const SHOWN_LETTERS: usize = 80;

fn short(text: &str) -> String {
    console::truncate_str(text, SHOWN_LETTERS, "…").into_owned()
}

/// Which part it is, its value, which values pass, and where.
pub fn sentence(target: Target, cause: &Cause) -> String {
    let Cause { at, length, field, form, location, .. } = cause;
    let (value, cures) = (short(&cause.value), cures(cause));
    let bytes = match length {
        1 => format!("byte {at} is"),
        2 => format!("bytes {at} and {} are", at + 1),
        _ => format!("bytes {at} to {} are", (at + length).saturating_sub(1)),
    };
    let (what, cure) = match (form, field) {
        (Form::Fault { step, then }, _) => return of_fault(target, cause, step, then),
        (Form::Bytes, _) => (format!("{bytes} {value}"), format!("with {cures}")),
        (Form::Number { is_big_endian }, _) => {
            let order =
                is_big_endian.map_or("", |it| if it { "big-endian " } else { "little-endian " });
            (format!("{bytes} the {order}number {value}"), format!("with {cures}"))
        }
        (Form::Field, Some(field)) => (format!("`{field}` is {value}"), format!("with {cures}")),
        (Form::Field, None) => (format!("the value is {value}"), format!("with {cures}")),
        (Form::End, _) => (
            format!("the input ends after {}", counted(*at as u64, "byte")),
            format!("filled with zeros to {cures} bytes,"),
        ),
        (Form::Argument(step), Some(name)) => (
            format!("`{name}` is {value} in step {}, `{}`", at + 1, short(step)),
            format!("with {cures}"),
        ),
        (Form::Argument(_), None) => {
            (format!("step {} is `{value}`", at + 1), format!("with {cures}"))
        }
        (Form::Drawn(call), name) => (
            format!("`{}` is {value} in `{}`", name.as_deref().unwrap_or("_"), short(call)),
            format!("with {cures}"),
        ),
        (Form::Step, _) => (format!("step {} is `{value}`", at + 1), "without it".to_owned()),
        (Form::Repetition { part, is_exact }, _) => {
            let piece = input::literal(&part.piece, SHOWN_LETTERS);
            let what = match is_exact {
                true => format!("{bytes} {piece} × {}", grouped(part.times as u64)),
                false => format!("{bytes} pieces such as {piece}, over and over"),
            };
            (what, format!("with only {cures} of those"))
        }
    };
    let place = location.as_ref().map(|at| format!(" gets past {}", place::position(target, at)));
    let ending = match (place, cause.passes) {
        (Some(place), true) => format!("{place} and passes"),
        (Some(place), false) => format!("{place}, to another failure"),
        (None, true) => " passes".to_owned(),
        (None, false) => " fails in another way".to_owned(),
    };
    format!("{what}; {cure} the run{ending}.")
}

fn of_fault(target: Target, cause: &Cause, step: &str, then: &[(usize, String)]) -> String {
    let place =
        cause.location.as_ref().map(|at| format!(" strikes at {}", place::position(target, at)));
    let mut later = Vec::from_iter(
        then.iter()
            .take(SHOWN_RANGES)
            .map(|(at, text)| format!("step {}, `{}`", at + 1, short(text))),
    );
    later
        .extend((then.len() > SHOWN_RANGES).then(|| format!("{} more", then.len() - SHOWN_RANGES)));
    format!(
        "the injected `{}`{} in step {}, `{}`{}; without it the run {}.",
        cause.field.as_deref().unwrap_or_default(),
        place.unwrap_or(" comes".to_owned()),
        cause.at + 1,
        short(step),
        if later.is_empty() {
            String::new()
        } else {
            format!(", and shows only after {}", later.join(", and "))
        },
        if cause.passes { "passes" } else { "fails in another way" }
    )
}

/// Such as "1 to 9, 12 or others".
fn cures(Cause { cures, is_charted, .. }: &Cause) -> String {
    let range = |[first, last]: &[String; 2]| match first == last {
        true => short(first),
        false => format!("{first} to {last}"),
    };
    let mut ranges = Vec::from_iter(cures.iter().take(SHOWN_RANGES).map(range));
    ranges.extend((cures.len() > SHOWN_RANGES).then(|| "others".to_owned()));
    let list = match ranges.split_last() {
        None => "another value".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
    };
    if *is_charted || cures.is_empty() {
        list
    } else {
        format!("values such as {list}")
    }
}

/// What is known of a recursion or a loop, each fact with its label.
pub fn runaway(
    target: Target,
    failure: &Failure,
    diagnosis: &Diagnosis,
) -> Vec<(&'static str, String)> {
    let (Diagnosis { cycle, scaling, causes, .. }, mut facts) = (diagnosis, Vec::new());
    if let Some(first) = cycle.first() {
        let names = Vec::from_iter(cycle.iter().chain([first]).map(place::function));
        facts.push(("Cycle:", names.join(" → ")));
    }
    let busiest = causes.first().filter(|_| scaling.is_some()).and_then(|it| it.location.as_ref());
    if let Some(at) = busiest.or(failure.location.as_ref()).filter(|_| failure.was_stopped()) {
        facts.push(("Loop:", format!("in {}", place::site(target, at))));
    }
    let by_value = causes.first().and_then(|it| it.work).filter(|_| failure.was_stopped());
    match (scaling, by_value.filter(|&[from, to]| degree(from, to) > 0.5)) {
        (Some(scaling), _) => facts.push(("Growth:", scaling.to_string())),
        (_, Some([from, to])) => facts.push((
            "Growth:",
            format!(
                "the work grows as n^{:.1} with that value: {} branches for n = {}, and {} for n = {}",
                degree(from, to), grouped(from.1), from.0, grouped(to.1), to.0
            ),
        )),
        _ if diagnosis.is_stuck => {
            facts.push(("Growth:", "every round compares the same values, so it may never end".to_owned()))
        }
        _ => {}
    }
    facts
}

/// The lines of the source that a cause names, each with its label.
pub fn lines(cause: &Cause) -> impl Iterator<Item = (&'static str, &Frame)> {
    let lines = [("Line:", &cause.location), ("Last test:", &cause.last_check)];
    lines.into_iter().filter_map(|(label, at)| Some((label, at.as_ref()?)))
}

/// Prints the likeliest cause in a failure's report. Growth that the report has told of is left out.
pub(super) fn print_brief(
    out: Output,
    target: Target,
    failure: &Failure,
    diagnosis: Option<&Diagnosis>,
) {
    let Some(diagnosis) = diagnosis else { return };
    let cause = diagnosis.causes.first().map(|it| ("Cause:", sentence(target, it)));
    let is_news =
        |it: &(&str, String)| it.0 == "Cycle:" || it.0 == "Growth:" && failure.scaling.is_none();
    let facts = runaway(target, failure, diagnosis).into_iter().filter(is_news);
    for (index, (label, text)) in cause.into_iter().chain(facts).enumerate() {
        let gap = if index == 0 { "\n" } else { "" };
        out.line(format_args!("{gap}{} {}", style(label).bold(), harmless(&text)));
    }
}

/// The value of `causes`.
pub fn as_json(target: Target, diagnosis: Option<&Diagnosis>) -> Value {
    let frame = |at: &Option<Frame>| at.as_ref().map(|at| json::frame(target, at));
    let one = |cause: &Cause| {
        let (kind, piece) = match &cause.form {
            Form::Bytes => ("bytes", None),
            Form::Number { is_big_endian: Some(true) } => ("big_endian", None),
            Form::Number { is_big_endian: Some(false) } => ("little_endian", None),
            Form::Number { is_big_endian: None } => ("number", None),
            Form::Field => ("field", None),
            Form::End => ("end", None),
            Form::Argument(_) | Form::Drawn(_) => ("argument", None),
            Form::Step => ("step", None),
            Form::Fault { .. } => ("fault", None),
            Form::Repetition { part, .. } => ("repetition", Some(json::hex(&part.piece))),
        };
        json!({
            "at": cause.at,
            "length": cause.length,
            "field": cause.field,
            "kind": kind,
            "value": cause.value,
            "piece": piece,
            "then": if let Form::Fault { then, .. } = &cause.form { then.iter().map(|it| it.0).collect() } else { Value::Null },
            "cures": cause.cures,
            "passes": cause.passes,
            "location": frame(&cause.location),
            "last_check": frame(&cause.last_check),
            "text": sentence(target, cause),
        })
    };
    diagnosis.iter().flat_map(|it| &it.causes).map(one).collect()
}
