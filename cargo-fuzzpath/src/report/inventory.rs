//! Failures as one row each, and what has become of the known ones.

use super::output::Output;
use super::{json, place, table};
use crate::analyses::inventory::{Row, State};
use crate::analyses::standing::Entry;
use crate::analyses::standing::{Now, Standings};
use crate::base::text;
use crate::base::units::{counted, grouped};
use crate::common::escape::harmless;
use crate::common::failure::{Frame, Input};
use crate::launch::Invocation;
use crate::launch::Launcher;
use crate::project::{follow, Target};
use console::Alignment::{Left, Right};
use serde_json::{json, Value};
use std::path::PathBuf;

/// How many fixed failures the table of another command than `failures` has room for.
const SHOWN_FIXED: usize = 10;

/// How much of the hash in a file's name is shown. Commands take the start of an artifact's name.
const SHOWN_DIGITS: usize = 8;

/// The headings of a row's [`cells`].
pub(super) const HEADINGS: [&str; 7] =
    ["state", "kind", "place", "count", "kept", "target", "smallest input"];

/// The file that a record names, which is from the fuzz package.
fn recorded_file(target: Target, at: &Frame) -> PathBuf {
    let own = follow::normalized(&target.project.folder.join(&at.file));
    if own.exists() {
        own
    } else {
        at.file.clone().into()
    }
}

fn place_of(row: &Row) -> Option<String> {
    let (target, failure) = (row.smallest().way.target, &row.smallest().failure);
    let Some(failure) = failure else {
        let at = row.sighting()?.place.as_ref()?;
        return Some(format!("{}:{}", text::path(&recorded_file(target, at)), at.line));
    };
    let label = failure.label().map(|label| format!(" [{}]", harmless(label)));
    Some(place::position(target, failure.location.as_ref()?) + &label.unwrap_or_default())
}

/// What a table says of a row.
pub(super) fn cells(row: &Row) -> [String; 7] {
    let smallest = row.smallest();
    let age = match (row.state(), smallest.standing.is_new) {
        (State::Open, Some(true)) => ", new",
        (State::Open, Some(false)) => ", old",
        _ => "",
    };
    let file = smallest.file.as_ref().map(|file| {
        let (whole, is_artifact) =
            (text::path(file), file.starts_with(smallest.way.target.artifacts()));
        let digits = whole.rsplit('-').next().filter(|it| is_artifact && it.len() == 40);
        format!(", {}", &whole[..whole.len() - digits.map_or(0, |it| it.len() - SHOWN_DIGITS)])
    });
    [
        format!("{}{age}", row.state().name()),
        row.sighting().map_or("-".to_owned(), |it| harmless(&it.kind)),
        place_of(row).unwrap_or("-".to_owned()),
        grouped(row.count),
        if row.is_kept() { "yes" } else { "no" }.to_owned(),
        harmless(&Vec::from_iter(row.targets().into_iter().map(Target::label)).join(", ")),
        counted(smallest.bytes.len() as u64, "byte") + &file.unwrap_or_default(),
    ]
}

/// Prints the table at the end of another command than `failures`, if there is a row.
pub fn conclude(out: Output, rows: &[Row]) {
    let shown = rows.partition_point(|row| row.state() != State::Fixed) + SHOWN_FIXED;
    if !rows.is_empty() {
        out.line("");
        print(out, &rows[..shown.min(rows.len())]);
    }
    if let more @ 1.. = rows.len().saturating_sub(shown) {
        out.line(format_args!(
            "… {more} more that are fixed, which `cargo fuzzpath failures` lists"
        ));
    }
}

/// Reports every row, with the reasons of the known ones.
pub fn list(out: Output, rows: &[Row]) {
    match rows {
        [] => out.line("No failure is stored."),
        _ => print(out, rows),
    }
    let reasons =
        rows.iter().filter_map(|row| Some((row, row.smallest().standing.known.as_ref()?)));
    for (number, (row, reason)) in reasons.enumerate() {
        let (gap, [_, kind, place, ..]) = (if number == 0 { "\n" } else { "" }, cells(row));
        out.line(format_args!("{gap}Known: {kind} at {place}: {}", harmless(reason)));
    }
    rows.iter().for_each(|row| out.object("failure", as_json(row)));
}

fn print(out: Output, rows: &[Row]) {
    let columns = HEADINGS.map(|heading| (heading, if heading == "count" { Right } else { Left }));
    table::print(out, columns, &Vec::from_iter(rows.iter().map(cells)));
}

fn as_json(row: &Row) -> Value {
    let smallest = row.smallest();
    let (invocation, target) = (smallest.way.invocation(), smallest.way.target);
    let place = |at: &Frame| {
        let file = recorded_file(target, at).to_string_lossy().into_owned();
        json::frame(target, &Frame { file, ..at.clone() })
    };
    let mut fields = match &smallest.failure {
        Some(failure) => json::standing_failure(&invocation, failure, &smallest.standing),
        None => json!({
            "package": target.project.package,
            "target": target.name,
            "kind": row.sighting().map(|it| it.kind.replace(' ', "_")),
            "message": row.sighting().map(|it| &it.message),
            "location": row.sighting().and_then(|it| it.place.as_ref()).map(place),
            "input": json::input(&Input::from(smallest.bytes.clone())),
            "file": smallest.file.as_deref().map(json::path),
            "reproduce": smallest.file.as_ref().map(|file| invocation.command("run", file)),
            "state": State::Fixed.name(),
        }),
    };
    fields["targets"] = row.targets().iter().map(|it| it.name).collect();
    (fields["count"], fields["is_kept"]) = (json!(row.count), json!(row.is_kept()));
    fields
}

/// Says in one line which known failures a command has gone past.
pub fn went_past(out: Output, rows: &[Row]) {
    match Vec::from_iter(rows.iter().filter(|row| row.state() == State::Known))[..] {
        [] => {}
        [only] => {
            let ([_, kind, place, ..], reason) = (cells(only), &only.smallest().standing.known);
            out.line(format_args!(
                "Went past a known failure, the {kind} at {place}: {}",
                harmless(reason.as_deref().unwrap_or_default())
            ));
        }
        ref all => out.line(format_args!(
            "Went past {} known failures, which `cargo fuzzpath failures` lists.",
            all.len()
        )),
    }
}

/// Tells a script of those.
pub fn known(out: Output, rows: &[Row]) {
    rows.iter()
        .filter(|row| row.state() == State::Known)
        .for_each(|row| out.object("failure", as_json(row)));
}

/// Says that a known failure is there no more.
pub fn fixed(out: Output, invocation: &Invocation, Entry { target, mark, reason, .. }: &Entry) {
    let keep = invocation.command("keep", &mark.file);
    out.line(format_args!(
        "A known failure no longer fails: {}\nMake it a regression:\n    {keep}",
        harmless(reason)
    ));
    out.object("fixed", json!({"target": target.name, "file": json::path(&mark.file), "known": reason, "keep": keep}));
}

/// Reports the failures of the marked inputs that now fail in another way.
pub fn lapsed(out: Output, launcher: &Launcher, standings: &Standings) {
    for (_, now) in standings.check(launcher) {
        if let Now::HasLapsed(failure) = now {
            super::failure::found(
                out,
                launcher.invocation(),
                failure,
                &standings.of(launcher.invocation(), &[failure]),
            );
        }
    }
}
