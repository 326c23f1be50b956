//! What blocks a search, in words and as JSON. `coverage` and `run` share them.

use super::output::Output;
use super::{input, json, place};
use crate::analyses::blockers::{Blocker, Comparison, Remedy, Sides};
use crate::base::text;
use crate::base::units::{counted, grouped};
use crate::common::escape::dictionary_word;
use crate::common::escape::harmless;
use console::style;
use serde_json::{json, Value};

const SHOWN_BYTES: usize = 48;

/// How often it was reached, and what lies behind it.
pub fn extent(
    Blocker { location, inputs: (reached, all), behind: (file, lines), edges, .. }: &Blocker,
) -> String {
    let elsewhere =
        if *file == *location.file { String::new() } else { format!(" of {}", text::path(file)) };
    let lines = match (lines.start(), lines.end()) {
        (first, last) if first == last => format!("line {first}"),
        (first, last) => format!("lines {first} to {last}"),
    };
    format!(
        "Reached by {} of {}. Behind it: {lines}{elsewhere}, and {} in all.",
        grouped(*reached),
        counted(*all, "input"),
        counted(*edges as u64, "edge")
    )
}

fn sides(comparison: &Comparison) -> Vec<String> {
    let number = |&it: &u64| if it < 1 << 24 { it.to_string() } else { format!("{it:#x}") };
    match &comparison.nearest {
        Sides::Numbers(sides) => sides.iter().map(number).collect(),
        Sides::Subject(value) => vec![number(value)],
        Sides::Texts(sides) => sides.iter().map(|it| input::literal(it, SHOWN_BYTES)).collect(),
    }
}

/// What it compares, if that is known and tells anything.
pub fn compared(blocker: &Blocker) -> Option<String> {
    let comparison = blocker.comparison.as_ref()?;
    Some(match (&sides(comparison)[..], comparison.varies) {
        ([value], [false, _]) => format!("Its value is always {value}."),
        ([a, b], [false, false]) => format!("It always compares {a} with {b}."),
        _ if comparison.nearest.gap() == 0 => return None,
        ([a, b], [true, true]) => format!("Both sides vary, and came nearest as {a} and {b}."),
        ([a, b], [true, false]) | ([b, a], [false, true]) => {
            format!("It compares with {b}, and the nearest value was {a}.")
        }
        _ => return None,
    })
}

/// What would help.
pub fn advice(blocker: &Blocker) -> String {
    let target = blocker.target;
    match &blocker.remedy {
        Remedy::Seed => format!("Try a seed that passes it, in {}.", text::path(&target.seeds())),
        Remedy::Word(word) => {
            format!(
                "Try the word `{}` in a dictionary, or a seed that has it there.",
                dictionary_word(word)
            )
        }
        Remedy::Bypass => {
            "Try skipping it under `cfg(fuzzing)`: it looks like a checksum or a signature."
                .to_owned()
        }
        Remedy::Target => {
            "Try another target if this one fixes the value, or else a seed.".to_owned()
        }
    }
}

/// Its line of source.
pub fn source(blocker: &Blocker) -> String {
    place::source_line(blocker.target, &blocker.location)
        .map_or(String::new(), |it| it.1.trim().to_owned())
}

/// Prints one after a label.
pub fn print(out: Output, label: &str, blocker: &Blocker) {
    out.line(format_args!(
        "{} {}",
        style(label).bold(),
        place::position(blocker.target, &blocker.location)
    ));
    out.line(format_args!("       {}", style(harmless(&source(blocker))).cyan()));
    for line in [Some(extent(blocker)), compared(blocker), Some(advice(blocker))].iter().flatten() {
        out.line(format_args!("   {}", harmless(line)));
    }
}

/// One element of `blockers`.
pub fn as_json(blocker: &Blocker) -> Value {
    let Blocker { target, location, inputs, behind: (file, lines), edges, comparison, remedy } =
        blocker;
    let (help, word) = match remedy {
        Remedy::Seed => ("seed", None),
        Remedy::Word(word) => ("word", Some(json::hex(word))),
        Remedy::Bypass => ("cfg_fuzzing", None),
        Remedy::Target => ("target", None),
    };
    json!({
        "target": target.name,
        "location": json::frame(*target, location),
        "source": source(blocker),
        "inputs": inputs.0,
        "edges": edges,
        "behind": {"file": json::path(file), "first_line": lines.start(), "last_line": lines.end()},
        "compares": comparison.as_ref().map(sides),
        "help": help,
        "word": word,
    })
}
