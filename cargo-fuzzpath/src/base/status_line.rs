//! Progress: one live status on a terminal, and plain lines now and then on a pipe.

use super::log;
use super::Shared;
use console::Term;
use std::collections::BTreeSet;
use std::thread::ThreadId;
use std::time::{Duration, Instant};

/// Where progress goes.
pub struct StatusLine {
    terminal: Option<Term>,
    started: Instant,
    owner: ThreadId,
    shown: Shared<Shown>,
}

#[derive(Default)]
struct Shown {
    /// The rows of the live status that is on the screen. The cursor is at the end of the last.
    rows: Vec<String>,
    next_plain_line: Duration,
    warnings: BTreeSet<String>,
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
            started: Instant::now(),
            owner: std::thread::current().id(),
            shown: Shared::new(Shown {
                next_plain_line: Duration::from_secs(1),
                ..Shown::default()
            }),
        }
    }

    /// Replaces the live status, or on a pipe prints the line if one is due.
    pub fn show(&self, line: String) {
        if !self.is_owned() {
            return;
        }
        let (elapsed, mut shown) = (self.started.elapsed(), self.shown.lock());
        if let Some(terminal) = &self.terminal {
            // The terminal echoes Ctrl-C as two characters, which must not start a new row.
            self.draw(&mut shown, wrap(&line, usize::from(terminal.size().1).saturating_sub(3)));
        } else if elapsed >= shown.next_plain_line {
            // A night's log should not run to thousands of lines.
            shown.next_plain_line =
                elapsed + (elapsed / 4).clamp(Duration::from_secs(1), Duration::from_secs(60));
            log::note(line);
        }
    }

    /// Prints something without tearing the live status.
    pub fn interject(&self, print: impl FnOnce()) {
        let rows = self.draw(&mut self.shown.lock(), Vec::new());
        print();
        self.draw(&mut self.shown.lock(), rows);
    }

    /// Prints a note without tearing it.
    pub fn note(&self, line: &str) {
        self.interject(|| log::note(line));
    }

    /// Prints a warning without tearing it, unless it has printed that one.
    pub fn warn(&self, message: &str) {
        if self.shown.lock().warnings.insert(message.to_owned()) {
            self.interject(|| log::warning(message));
        }
    }

    /// Takes the live status off the screen.
    pub fn clear(&self) {
        if self.is_owned() {
            self.draw(&mut self.shown.lock(), Vec::new());
        }
    }

    /// What other threads do is part of this one's work, which has the one live status.
    fn is_owned(&self) -> bool {
        std::thread::current().id() == self.owner
    }

    /// Replaces the rows on the screen, and returns the old ones.
    fn draw(&self, shown: &mut Shown, rows: Vec<String>) -> Vec<String> {
        let text = rows.join("\n");
        let old = std::mem::replace(&mut shown.rows, rows);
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
