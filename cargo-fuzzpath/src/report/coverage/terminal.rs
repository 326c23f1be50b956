//! Coverage as a table for the terminal, and as JSON.

use crate::analyses::blockers::Blocker;
use crate::analyses::coverage::{File, Merged, Share};
use crate::base::units::counted;
use crate::base::{log, text};
use crate::common::escape::harmless;
use crate::project::Target;
use crate::report::output::Output;
use crate::report::{blocker, census, json, place, table};
use console::style;
use console::Alignment::{Left, Right};
use serde_json::{json, Value};
use std::path::Path;
use std::slice;

/// How many failing inputs are named.
const SHOWN_FAILURES: usize = 5;

/// Names the inputs that failed, and says what that means for the counts.
pub fn warn_of_failures(measurement: &Merged) {
    let failures = &measurement.failures;
    if !failures.is_empty() {
        let inputs = counted(failures.len() as u64, "input");
        log::warning(&format!(
            "{inputs} failed, and the lines up to each failure count as reached"
        ));
    }
    for (target, failure) in failures.iter().take(SHOWN_FAILURES) {
        let file = failure.file.as_deref().map(text::path).unwrap_or_default();
        log::note(format_args!("  {file}: {}", place::headline(*target, failure)));
    }
    if failures.len() > SHOWN_FAILURES {
        log::note("  … `cargo fuzzpath test` reports them all");
    }
}

/// Prints a row for each package, with its files below it, and the total.
pub fn print(out: Output, title: &str, inputs: u64, files: &[File]) {
    out.line(format_args!("Coverage of {title}, from {}:\n", counted(inputs, "input")));
    let row = |name: String, files: &[File]| {
        let (lines, functions) = (Share::lines(files), Share::functions(files));
        [name, lines.to_string(), lines.percent(), functions.to_string(), functions.percent()]
    };
    let mut rows = vec![(true, ["", "lines", "", "functions", ""].map(String::from))];
    for package in files.chunk_by(|a, b| a.package == b.package) {
        rows.push((true, row(harmless(&package[0].package), package)));
        for file in package {
            let name = format!("  {}", text::path(&file.path));
            rows.push((false, row(name, slice::from_ref(file))));
        }
    }
    rows.push((true, row("total".to_owned(), files)));

    let (are_bold, rows): (Vec<bool>, Vec<_>) = rows.into_iter().unzip();
    for (line, is_bold) in
        table::lines([Left, Right, Right, Right, Right], &rows).iter().zip(are_bold)
    {
        out.line(if is_bold { style(line).bold() } else { style(line) });
    }
}

/// Prints what blocks the search.
pub fn print_blockers(out: Output, blockers: &[Blocker]) {
    out.line(match blockers {
        [] => "\nNo test was found that keeps the search from much code.",
        _ => "\nWhat blocks the search, by the code behind it:",
    });
    for (number, it) in (1..).zip(blockers) {
        out.line("");
        blocker::print(out, &format!("{number}."), it);
    }
}

/// Says where the page is.
pub fn page_written(out: Output, file: &Path) {
    out.line(format_args!("\nPage: {}", text::path(file)));
}

/// Prints the result as JSON, which tells a script that the files it asked for are there.
pub fn conclude(out: Output, target: Option<Target>, measurement: &Merged, blockers: &[Blocker]) {
    let mut result = as_json(&measurement.files);
    result["blockers"] = blockers.iter().map(blocker::as_json).collect();
    let steps =
        measurement.censuses.iter().map(|(target, it)| (target.label(), census::as_json(it)));
    result["steps"] = steps.filter(|it| !it.1.is_null()).collect();
    let failing = measurement.failures.iter().filter_map(|(_, failure)| failure.file.as_deref());
    result["failing_inputs"] = failing.map(json::path).collect();
    (result["target"], result["inputs"]) =
        (json!(target.map(|it| it.name)), json!(measurement.inputs));
    out.object("coverage", result);
}

/// The totals, and the same for each file.
fn as_json(files: &[File]) -> Value {
    let shares =
        |files| json!({"lines": Share::lines(files), "functions": Share::functions(files)});
    let mut all = shares(files);
    let each = files.iter().map(|file| {
        let missed = file.lines.iter().filter(|(_, line)| line.count == 0);
        let mut one = shares(slice::from_ref(file));
        one["file"] = json::path(&file.path);
        one["package"] = json!(file.package);
        one["missed_lines"] = missed.map(|(&number, _)| number).collect();
        one
    });
    all["files"] = each.collect();
    all
}
