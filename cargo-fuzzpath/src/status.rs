//! Progress: one live status on a terminal, and plain lines now and then on a pipe.

use crate::events::Status;
use crate::text;
use crate::units::{show_count, show_duration};
use indicatif::{ProgressBar, ProgressStyle};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// Where progress goes.
pub struct Display {
    live: ProgressBar,
    started: Instant,
    next_plain_line: Cell<Duration>,
}

impl Display {
    pub fn new() -> Self {
        let live = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{msg}").expect("the template is valid"));
        Self { live, started: Instant::now(), next_plain_line: Cell::new(Duration::from_secs(1)) }
    }

    pub fn show(&self, line: String) {
        let elapsed = self.started.elapsed();
        if !self.live.is_hidden() {
            if self.live.is_finished() {
                self.live.reset();
            }
            self.live.set_message(line);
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
        self.live.suspend(print);
    }

    pub fn clear(&self) {
        self.live.set_message("");
        self.live.finish_and_clear();
    }
}

/// The status of a search, on one line.
pub fn line(status: &Status) -> String {
    let next_edge = status
        .seconds_to_next_edge
        .map(|seconds| format!("  next edge in ~{}", show_duration(seconds.max(0.1))));
    format!(
        "{}  {} runs/s  edges {}/{}  paths {}  corpus {}  rejected {}%  last find {} ago{}",
        show_duration(status.seconds),
        show_count((status.runs as f64 / status.seconds.max(1e-3)) as u64),
        status.edges,
        status.total_edges,
        show_count(status.paths),
        status.corpus,
        100 * status.rejected / status.runs.max(1),
        show_duration(status.seconds_since_find),
        next_edge.unwrap_or_default(),
    )
}
