//! Workers: how they are started, held to limits and talked to, and what their deaths mean.

pub mod channel;
pub mod diagnosis;
pub mod feed;
pub mod frames;
pub mod limits;
pub mod monitor;
pub mod places;
pub mod queue;
pub mod ring;
pub mod sanitizer_report;
pub mod shuttle;
pub mod watchdog;

use std::time::Duration;

/// How often a supervisor looks at its workers.
pub const TICK: Duration = Duration::from_millis(20);

/// The error for a refusal of what a worker needs: a process, memory or a descriptor.
pub fn cannot_start(error: std::io::Error) -> String {
    format!("cannot start a worker process: {error}\nCheck the limits on memory and processes (`ulimit -a`).")
}
