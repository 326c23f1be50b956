//! Ctrl-C. It is passed on to the child at work, which then ends in its own way.

use anyhow::{Context, Result};
use rustix::process::{kill_process, Pid, Signal};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Mutex;

static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
static CHILD: Mutex<Option<Pid>> = Mutex::new(None);

pub fn listen() -> Result<()> {
    ctrlc::set_handler(|| {
        HAS_HAPPENED.store(true, SeqCst);
        match *child() {
            Some(pid) => drop(kill_process(pid, Signal::INT)),
            None => std::process::exit(crate::Outcome::Interrupted as i32),
        }
    })
    .context("cannot listen for Ctrl-C")
}

pub fn has_happened() -> bool {
    HAS_HAPPENED.load(SeqCst)
}

fn child() -> std::sync::MutexGuard<'static, Option<Pid>> {
    CHILD.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Starts a command, does `work` while it runs, and waits for its end.
pub fn supervise<T>(
    command: &mut Command,
    work: impl FnOnce(&mut Child) -> T,
) -> Result<(T, ExitStatus)> {
    let mut current = child();
    let mut process = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    *current = Some(Pid::from_child(&process));
    drop(current);
    let result = work(&mut process);
    let status = process.wait();
    *child() = None;
    Ok((result, status?))
}
