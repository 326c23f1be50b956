//! Hears Ctrl-C, and sends it.

use rustix::process::{kill_process, kill_process_group, Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::io;

/// Has a thread call `handler` for each Ctrl-C, request to end or loss of the terminal.
pub fn on_interrupt(handler: fn()) -> io::Result<()> {
    let wanted = [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup()).then_some(SIGHUP));
    let mut signals = Signals::new(wanted)?;
    std::thread::spawn(move || signals.forever().for_each(|_| handler()));
    Ok(())
}

/// Sends Ctrl-C to the process with this id, if it is still there, and to its group if it leads one.
pub fn interrupt(id: u32) {
    if let Some(pid) = id.try_into().ok().and_then(Pid::from_raw) {
        let _ = kill_process_group(pid, Signal::INT).or_else(|_| kill_process(pid, Signal::INT));
    }
}

fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}
