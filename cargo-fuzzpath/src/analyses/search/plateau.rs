//! Tells what has held up a search whose edges dried up.

use super::summary::Summary;
use crate::analyses::blockers::{self, Blocker, Code};
use crate::base::interrupt;
use crate::launch::Launcher;
use std::time::Duration;

/// A search without a limit of this kind is on a plateau after this long with no new edge, if that is half its time.
const LEAST: Duration = Duration::from_secs(5);
/// The corpus has to be run again, and is left to `coverage` if that would take longer.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// The greatest blocker, if the search found no failure and ended on a plateau, which may have been its `limit`.
pub fn blocker<'a>(
    launcher: &Launcher<'a>,
    summary: &Summary,
    limit: Option<Duration>,
) -> Option<Blocker<'a>> {
    let Summary { status, failures, folders, .. } = summary;
    let is_dry =
        status.since_edge >= limit.unwrap_or(Duration::MAX).min(LEAST.max(status.elapsed / 2));
    let is_quick = status.corpus <= status.runs_per_second() * LONGEST_WAIT.as_secs();
    if !is_dry || !is_quick || !failures.is_empty() || interrupt::has_happened() {
        return None;
    }
    blockers::find(&[Code::run_by(&[(launcher, folders)]).inspect_err(blockers::warn_of).ok()?], 1)
        .pop()
}
