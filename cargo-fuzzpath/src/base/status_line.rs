//! Progress: one live status on a terminal, and plain lines now and then on a pipe.

use super::log;
use console::Term;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

/// Where progress goes.
pub struct StatusLine {
    terminal: Option<Term>,
    /// The rows of the live status that is on the screen. The cursor is at the end of the last.
    rows: RefCell<Vec<String>>,
    started: Instant,
    next_plain_line: Cell<Duration>,
}

impl StatusLine {
    /// What separates the fields of a status.
    pub const GAP: &str = "  ";

    /// On a pipe, the first line is due a second from now.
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
            log::note(line);
        }
    }

    /// Prints something without tearing the live status.
    pub fn interject(&self, print: impl FnOnce()) {
        let rows = self.draw(Vec::new());
        print();
        self.draw(rows);
    }

    /// Prints a note without tearing it.
    pub fn note(&self, line: &str) {
        self.interject(|| log::note(line));
    }

    /// Prints a warning without tearing it.
    pub fn warn(&self, message: &str) {
        self.interject(|| log::warning(message));
    }

    /// Takes the live status off the screen.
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
    for field in line.split(StatusLine::GAP) {
        match rows.last_mut() {
            Some(row) if row.len() + StatusLine::GAP.len() + field.len() <= width => {
                row.extend([StatusLine::GAP, field])
            }
            _ => rows.push(field.chars().take(width).collect()),
        }
    }
    rows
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
