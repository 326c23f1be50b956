//! Progress: one live status on a terminal, and plain lines now and then on a pipe.

use super::text;
use crate::session::events::Status;
use crate::units::{show_count, show_duration};
use console::Term;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

/// What separates the fields of a status.
const GAP: &str = "  ";

/// Where progress goes.
pub struct Display {
    terminal: Option<Term>,
    /// The rows of the live status that is on the screen. The cursor is at the end of the last.
    rows: RefCell<Vec<String>>,
    started: Instant,
    next_plain_line: Cell<Duration>,
}

impl Display {
    pub fn new() -> Self {
        let is_capable = std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        Self {
            terminal: Some(Term::buffered_stderr())
                .filter(|terminal| terminal.is_term() && is_capable),
            rows: RefCell::default(),
            started: Instant::now(),
            next_plain_line: Cell::new(Duration::from_secs(1)),
        }
    }

    /// Replaces the live status, or on a pipe prints the line if one is due.
    pub fn show(&self, line: String) {
        let elapsed = self.started.elapsed();
        if let Some(terminal) = &self.terminal {
            // The terminal echoes Ctrl-C as two characters, which must not start a new row.
            self.draw(wrap(&line, usize::from(terminal.size().1).saturating_sub(3)));
        } else if elapsed >= self.next_plain_line.get() {
            // A night's log should not run to thousands of lines.
            self.next_plain_line.set(
                elapsed + (elapsed / 4).clamp(Duration::from_secs(1), Duration::from_secs(60)),
            );
            text::note(line);
        }
    }

    /// Prints something without tearing the live status.
    pub fn interject(&self, print: impl FnOnce()) {
        let rows = self.draw(Vec::new());
        print();
        self.draw(rows);
    }

    pub fn clear(&self) {
        self.draw(Vec::new());
    }

    /// Replaces the rows on the screen, and returns the old ones.
    fn draw(&self, rows: Vec<String>) -> Vec<String> {
        let text = rows.join("\n");
        let old = self.rows.replace(rows);
        if let Some(terminal) = &self.terminal {
            if let Some(above) = old.len().checked_sub(1) {
                let _ =
                    terminal.move_cursor_up(above).and_then(|()| terminal.clear_to_end_of_screen());
            }
            let _ = terminal.write_str(&text).and_then(|()| terminal.flush());
        }
        old
    }
}

/// Breaks a status into rows between its fields.
fn wrap(line: &str, width: usize) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for field in line.split(GAP) {
        match rows.last_mut() {
            Some(row) if row.len() + GAP.len() + field.len() <= width => row.extend([GAP, field]),
            _ => rows.push(field.chars().take(width).collect()),
        }
    }
    rows
}

/// The status of a search, on one line.
pub fn line(status: &Status) -> String {
    let mut fields = vec![
        show_duration(status.seconds),
        format!("{} runs/s", show_count((status.runs as f64 / status.seconds.max(1e-3)) as u64)),
        format!("edges {}/{}", status.edges, status.total_edges),
        format!("paths {}", show_count(status.paths)),
        format!("corpus {}", status.corpus),
        format!("rejected {}%", 100 * status.rejected / status.runs.max(1)),
        format!("last find {} ago", show_duration(status.seconds_since_find)),
    ];
    if status.unstable_edges > 0 {
        let share = (100 * status.unstable_edges).div_ceil(status.edges.max(status.unstable_edges));
        fields.push(format!("unstable {share}%"));
    }
    if !status.failures.is_empty() {
        let times = show_count(status.failures.values().sum());
        fields.push(format!("failures {} distinct of {times}", status.failures.len()));
    }
    if status.seconds_stalled >= 1.0 {
        fields.push(format!("stuck on one input for {}", show_duration(status.seconds_stalled)));
    } else if let Some(seconds) = status.seconds_to_next_edge {
        fields.push(format!("next edge in ~{}", show_duration(seconds.max(0.1))));
    }
    fields.join(GAP)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_status_breaks_between_fields_and_no_row_is_too_wide() {
        assert_eq!(
            super::wrap("1s  edges 2/3  corpus 4  a long last field", 13),
            ["1s  edges 2/3", "corpus 4", "a long last f"]
        );
    }
}
