//! Coverage as a table for the terminal, and as JSON.

use super::{File, Share};
use crate::base::escape::harmless;
use crate::base::text;
use crate::output::{json, stdout, table};
use console::style;
use console::Alignment::{Left, Right};
use serde_json::{json, Value};
use std::slice;

/// Prints a row for each package, with its files below it, and the total.
pub fn print(files: &[File]) {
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
        stdout::result(if is_bold { style(line).bold() } else { style(line) });
    }
}

/// The totals, and the same for each file.
pub fn as_json(files: &[File]) -> Value {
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
