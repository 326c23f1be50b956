//! Ctrl-C. It is passed on to the children at work, which then end in their own way.

use anyhow::{ensure, Context, Result};
use rustix::process::{kill_process, Pid, Signal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Mutex;

static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
static CHILDREN: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Treats a request to end, and the loss of the terminal, as Ctrl-C too.
pub fn listen() -> Result<()> {
    let wanted = [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup()).then_some(SIGHUP));
    let mut signals = Signals::new(wanted).context("cannot listen for Ctrl-C")?;
    std::thread::spawn(move || {
        for _ in signals.forever() {
            record();
            let children = children();
            if children.is_empty() {
                std::process::exit(crate::Outcome::Interrupted as i32);
            }
            children.iter().for_each(|&pid| _ = kill_process(pid, Signal::INT));
        }
    });
    Ok(())
}

fn is_under_nohup() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask & 1 << (SIGHUP - 1) != 0)
}

/// Notes an interrupt, which may have reached only a child.
pub fn record() {
    HAS_HAPPENED.store(true, SeqCst);
}

/// Whether the command is to end as soon as it can.
pub fn has_happened() -> bool {
    HAS_HAPPENED.load(SeqCst)
}

fn children() -> std::sync::MutexGuard<'static, Vec<Pid>> {
    CHILDREN.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Starts a command, does `work` while it runs, and waits for its end.
pub fn supervise<T>(
    command: &mut Command,
    work: impl FnOnce(&mut Child) -> T,
) -> Result<(T, ExitStatus)> {
    let mut current = children();
    // It would never hear of a Ctrl-C that came as the child before it ended.
    ensure!(!has_happened(), "interrupted");
    let mut process = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let pid = Pid::from_child(&process);
    current.push(pid);
    drop(current);
    let result = work(&mut process);
    let status = process.wait();
    children().retain(|&other| other != pid);
    Ok((result, status?))
}
