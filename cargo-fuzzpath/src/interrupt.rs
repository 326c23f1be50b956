//! Ctrl-C. It is passed on to the children at work, which then end in their own way.

use anyhow::{Context, Result};
use rustix::process::{kill_process, Pid, Signal};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Mutex;

static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
static CHILDREN: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

pub fn listen() -> Result<()> {
    ctrlc::set_handler(|| {
        HAS_HAPPENED.store(true, SeqCst);
        let children = children();
        if children.is_empty() {
            std::process::exit(crate::Outcome::Interrupted as i32);
        }
        children.iter().for_each(|&pid| _ = kill_process(pid, Signal::INT));
    })
    .context("cannot listen for Ctrl-C")
}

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
