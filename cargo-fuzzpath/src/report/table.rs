//! Rows of text whose columns line up.

use super::output::Output;
use console::{measure_text_width, pad_str, style, Alignment};

/// A line for each row, with each column's cells moved to its side.
pub fn lines<const N: usize>(sides: [Alignment; N], rows: &[[String; N]]) -> Vec<String> {
    let width = |at: usize| rows.iter().map(|row: &[String; N]| measure_text_width(&row[at])).max();
    let widths: [usize; N] = std::array::from_fn(|at: usize| width(at).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = (0..N).map(|at| pad_str(&row[at], widths[at], sides[at], None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Prints rows under their columns' headings.
pub fn print<const N: usize>(out: Output, columns: [(&str, Alignment); N], rows: &[[String; N]]) {
    let rows = [&[columns.map(|(heading, _)| heading.to_owned())], rows].concat();
    let lines = lines(columns.map(|(_, side)| side), &rows);
    out.line(style(&lines[0]).bold());
    lines[1..].iter().for_each(|line| out.line(line));
}
