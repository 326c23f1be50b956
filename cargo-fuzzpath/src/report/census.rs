//! What the runs of a stateful target exercised.

use super::output::Output;
use super::table;
use crate::base::log;
use crate::base::units::{counted, grouped};
use crate::common::escape::harmless;
use crate::common::timeline::{Census, Row};
use crate::project::Target;
use console::Alignment::{Left, Right};
use serde_json::{json, Value};

/// Prints its tables, unless the target takes no timelines.
pub fn print(out: Output, target: Target, census: &Census) {
    let Some([median, high, longest]) = lengths(census) else { return };
    let timelines = counted(census.lengths.iter().sum(), "timeline");
    out.line(format_args!("\n{} ran {timelines} to the end: half with up to {}, nine in ten with up to {high}, and the longest with {longest}.", target.label(), counted(median, "step")));
    if !census.kinds.is_empty() {
        let row = |(name, it): &Row| {
            [harmless(name), grouped(it[0]), share(it[2], it[1] + it[2]), grouped(it[3])]
        };
        out.line("");
        table::print(
            out,
            [("step", Left), ("ran", Right), ("disabled", Right), ("skipped", Right)],
            &Vec::from_iter(census.kinds.iter().map(row)),
        );
    }
    for (rows, [what, all, some]) in [
        (&census.chances, ["chance", "drawn", "came"]),
        (&census.goals, ["sometimes", "checked", "met"]),
    ] {
        if !rows.is_empty() {
            let row = |(name, it): &Row| [harmless(name), grouped(it[0] + it[1]), grouped(it[1])];
            out.line("");
            table::print(
                out,
                [(what, Left), (all, Right), (some, Right)],
                &Vec::from_iter(rows.iter().map(row)),
            );
        }
    }
}

/// Warns of the kinds of step that never ran, and of the situations that never occurred.
pub fn warn_of_gaps(target: Target, census: &Census) {
    let label = target.label();
    for (name, counts) in census.kinds.iter().filter(|it| it.1[0] == 0) {
        let advice = if counts[1] == 0 {
            "It was never enabled: check its `.when`, `.needs` and `.weight`."
        } else {
            "Search for longer, or raise its weight."
        };
        log::warning(&format!("the step `{name}` of {label} never ran. {advice}"));
    }
    for (name, _) in census.goals.iter().filter(|it| it.1[1] == 0) {
        log::warning(&format!("{label} never met `{name}`, which should sometimes occur"));
    }
}

/// Only none is 0%, and only all is 100%.
fn share(part: u64, all: u64) -> String {
    match 100 * u128::from(part) / u128::from(all.max(1)) {
        0 if part > 0 => "<1%".to_owned(),
        percent => format!("{percent}%"),
    }
}

/// The median, the ninth decile and the most, if a timeline has ended.
fn lengths(Census { lengths, .. }: &Census) -> Option<[u64; 3]> {
    let all = Some(lengths.iter().sum::<u64>()).filter(|&it| it > 0)?;
    Some([5, 9, 10].map(|tenths| {
        let mut so_far = 0;
        lengths
            .iter()
            .take_while(|&count| {
                so_far += count;
                10 * so_far < tenths * all
            })
            .count() as u64
    }))
}

/// The value of `steps`.
pub fn as_json(census: &Census) -> Value {
    let Some([median, high, longest]) = lengths(census) else { return Value::Null };
    let rows = |rows: &[Row], fields: fn(&Row) -> Value| Value::from_iter(rows.iter().map(fields));
    json!({
        "timelines": census.lengths.iter().sum::<u64>(),
        "lengths": {"median": median, "ninth_decile": high, "longest": longest},
        "kinds": rows(&census.kinds, |(name, it)| json!({"name": name, "ran": it[0], "enabled": it[1], "disabled": it[2], "skipped": it[3]})),
        "chances": rows(&census.chances, |(name, it)| json!({"name": name, "drawn": it[0] + it[1], "came": it[1]})),
        "sometimes": rows(&census.goals, |(name, it)| json!({"name": name, "checked": it[0] + it[1], "met": it[1]})),
    })
}
