//! Markdown tables that also line up in a terminal, and the numbers in them.

use std::fmt;

pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self(vec![header.into_iter().map(Into::into).collect()])
    }

    /// Adds a row whose cells fill the last columns.
    pub fn row(&mut self, label: impl fmt::Display, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<String> = cells.into_iter().collect();
        let mut row = vec![label.to_string()];
        row.resize(self.0[0].len() - cells.len(), String::new());
        row.extend(cells);
        self.0.push(row);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = |i: usize| self.0.iter().map(|row| row[i].chars().count()).fold(1, usize::max);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            for (cell, &width) in row.iter().zip(&widths) {
                write!(f, "| {cell:width$} ")?;
            }
            writeln!(f, "|")?;
        }
        Ok(())
    }
}

/// A cell, or a dash where nothing was measured.
pub fn or_blank(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "–".into())
}

/// A whole number with commas between the thousands.
pub fn count(value: f64) -> String {
    let mut text = (value.round() as u64).to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// A small count, or the median of an even number of them, which may end in a half.
pub fn exact(value: f64) -> String {
    value.to_string()
}

/// About three significant figures, and no more than three decimals.
pub fn significant(value: f64) -> String {
    match value {
        100.0.. => count(value),
        10.0.. => format!("{value:.1}"),
        1.0.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

/// Near one, a ratio gets a third decimal so that rounding cannot carry it over a bar.
pub fn ratio(value: f64) -> String {
    match value {
        ..2.0 => format!("{value:.3}"),
        _ => significant(value),
    }
}

#[test]
fn thousands_are_grouped() {
    let shown = [0.0, 999.4, 999.6, 123_456.0, 1_234_567.0].map(count);
    assert_eq!(shown, ["0", "999", "1,000", "123,456", "1,234,567"]);
}
