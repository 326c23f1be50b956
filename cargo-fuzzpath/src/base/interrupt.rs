//! Ctrl-C. It is passed on to the children at work, which then end in their own way.

use super::outcome::Outcome;
use super::sys;
use super::Shared;
use anyhow::{ensure, Context, Result};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

// A signal comes to the whole process, so these belong to no one value.
static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
static DELAYS: AtomicUsize = AtomicUsize::new(0);
static CHILDREN: Shared<Vec<u32>> = Shared::new(Vec::new());

/// Treats a request to end, and the loss of the terminal, as Ctrl-C too.
pub fn listen() -> Result<()> {
    sys::on_interrupt(pass_on).context("cannot listen for Ctrl-C")
}

fn pass_on() {
    record();
    let children = CHILDREN.lock();
    if children.is_empty() && DELAYS.load(SeqCst) == 0 {
        std::process::exit(Outcome::Interrupted as i32);
    }
    children.iter().copied().for_each(sys::interrupt);
}

/// Until the result is dropped, Ctrl-C does not end this process at once even if no child is at work.
pub fn delay_exit() -> impl Drop {
    struct Delay;
    impl Drop for Delay {
        fn drop(&mut self) {
            DELAYS.fetch_sub(1, SeqCst);
        }
    }
    DELAYS.fetch_add(1, SeqCst);
    Delay
}

/// Notes an interrupt, which may have reached only a child.
pub fn record() {
    HAS_HAPPENED.store(true, SeqCst);
}

/// Whether the command is to end as soon as it can.
pub fn has_happened() -> bool {
    HAS_HAPPENED.load(SeqCst)
}

/// Starts a command, does `work` while it runs, and waits for its end.
pub fn supervise<T>(
    command: &mut Command,
    work: impl FnOnce(&mut Child) -> T,
) -> Result<(T, ExitStatus)> {
    supervise_started(|| start(command), work)
}

/// Starts a command.
pub fn start(command: &mut Command) -> Result<Child> {
    command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))
}

/// As `supervise`, for a process that `start` gives. No other starts meanwhile, so none inherits a
/// descriptor that is open only until `start` ends.
pub fn supervise_started<T>(
    start: impl FnOnce() -> Result<Child>,
    work: impl FnOnce(&mut Child) -> T,
) -> Result<(T, ExitStatus)> {
    let mut current = CHILDREN.lock();
    // It would never hear of a Ctrl-C that came as the child before it ended.
    ensure!(!has_happened(), "interrupted");
    let mut process = start()?;
    let pid = process.id();
    current.push(pid);
    drop(current);
    let result = work(&mut process);
    let status = process.wait();
    CHILDREN.lock().retain(|&other| other != pid);
    Ok((result, status?))
}
