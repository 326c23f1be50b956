//! The curve as lines of text.

use crate::analyses::explain::{Curve, History};
use console::style;

const ROWS: usize = 8;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MARGIN: usize = "100% ┤".len() - 2;

/// Draws the chance of failing against the decisions kept, and marks the decisive ones below.
pub fn lines(curve: &Curve, history: &History, width: usize) -> Vec<String> {
    let (points, room) = (history.len() + 1, width.saturating_sub(MARGIN).max(16));
    let columns = if points <= room { points * (room / points).min(6) } else { room };
    // A column that stands for several points shows the last, so a jump is over its mark.
    let kept_in = |column: usize| ((column + 1) * points - 1) / columns;
    let column_of = |kept: usize| kept * columns / points;
    let heights: Vec<usize> = (0..columns)
        .map(|column| (curve.height(kept_in(column)) * (8 * ROWS) as f64).round() as usize)
        .collect();

    let mut lines = Vec::new();
    for row in (0..ROWS).rev() {
        let cell = |height: &usize| EIGHTHS[height.saturating_sub(8 * row).min(8)];
        let bars: String = heights.iter().map(cell).collect();
        let label = match row % 2 {
            1 => format!("{:>3}% ┤", 100 * (row + 1) / ROWS),
            _ => "     │".to_owned(),
        };
        lines.push(format!("{label}{}", style(bars.trim_end()).cyan()));
    }

    let (mut axis, mut numbers) = (vec!['─'; columns], String::new());
    for &at in &curve.decisive {
        let column = column_of(at + 1);
        axis[column] = '▲';
        if numbers.is_empty() || numbers.len() < column {
            numbers = format!("{numbers:column$}{}", history.number(at));
        }
    }
    lines.push(format!("  0% └{}", String::from_iter(axis)));
    if !numbers.is_empty() {
        lines.push(format!("{:MARGIN$}{}", "", style(numbers).bold()));
    }
    let all = format!("all {}", history.len());
    let gap = columns.saturating_sub("none kept".len()).max(all.len() + 1);
    lines.push(format!("{:MARGIN$}{}", "", style(format!("none kept{all:>gap$}")).dim()));
    lines
}
