//! The status of a search.

use crate::base::events::Status;
use crate::base::units::{show_count, show_duration};
use crate::base::StatusLine;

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
    fields.join(StatusLine::GAP)
}
