//! Which of a worker's threads holds up its run.

use super::strays::status_field;
use std::time::Duration;

/// The kernel's clock for the starts of threads ticks this often in a second.
const TICKS: f64 = 100.0;
const START_FIELD: usize = 19;

/// A thread of another process.
#[derive(Clone, Copy, Default)]
pub struct Thread {
    pub id: i32,
    /// Whether it waits for some time to pass, and for nothing else.
    pub is_sleeping: bool,
    is_running: bool,
    is_new: bool,
}

/// The main thread, unless that waits for another: one that this run started, or else one at work.
pub(super) fn find(process: i32, lasted: Duration) -> Thread {
    let uptime = std::fs::read_to_string("/proc/uptime").unwrap_or_default();
    let now = uptime.split(' ').next().and_then(|seconds| seconds.parse().ok()).unwrap_or(f64::MAX);
    // The first look at the run came up to a few ticks after its start.
    let began = (now - lasted.as_secs_f64() * 1.1) * TICKS - 5.0;
    let thread = |id: i32| {
        let folder = format!("/proc/{process}/task/{id}");
        let wait = std::fs::read_to_string(format!("{folder}/wchan")).unwrap_or_default();
        let start = status_field(&folder, START_FIELD).and_then(|ticks| ticks.parse::<f64>().ok());
        Thread {
            id,
            is_sleeping: wait.contains("nanosleep"),
            is_running: status_field(&folder, 0).is_some_and(|state| state == "R"),
            is_new: start.is_some_and(|start| start >= began),
        }
    };
    let main = thread(process);
    if main.is_running || main.is_sleeping {
        return main;
    }
    let entries =
        std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let others = ids
        .filter(|&id| id != process)
        .map(thread)
        .filter(|it| it.is_running || it.is_new && it.is_sleeping);
    others.max_by_key(|it| (it.is_new, it.is_running)).unwrap_or(main)
}
