//! The processes that a target started and left behind. A supervisor adopts them as their parents end.

use super::ffi::*;
use std::sync::{Mutex, MutexGuard, PoisonError};

static CHILDREN: Mutex<Children> = Mutex::new(Children { workers: Vec::new(), spared: Vec::new() });

struct Children {
    workers: Vec<c_int>,
    /// Those that were there before any worker, such as a server that the set-up started.
    spared: Vec<c_int>,
}

fn children() -> MutexGuard<'static, Children> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A child that has ended, or zero. `None` if there is no child at all.
fn peek() -> Option<c_int> {
    let mut info = ChildInfo::default();
    // SAFETY: the pointer is to a live value, and no child is reaped.
    (unsafe { waitid(P_ALL, 0, &mut info, WEXITED | WNOHANG | WNOWAIT) } == 0).then_some(info.pid)
}

fn list() -> Vec<c_int> {
    let Some(entries) = peek().and_then(|_| std::fs::read_dir("/proc").ok()) else {
        return Vec::new();
    };
    let own = std::process::id().to_string();
    let ids = entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|id| status_field(&format!("/proc/{id}"), 1).is_some_and(|parent| parent == own))
        .collect()
}

/// One of the fields that follow a process's or a thread's name: its state, its parent and so on.
pub(super) fn status_field(folder: &str, index: usize) -> Option<String> {
    let line = std::fs::read(format!("{folder}/stat")).ok()?;
    Some(String::from_utf8_lossy(&line).rsplit_once(") ")?.1.split(' ').nth(index)?.to_owned())
}

fn reap(pid: c_int) {
    // SAFETY: both results are optional.
    unsafe { wait4(pid, std::ptr::null_mut(), 0, std::ptr::null_mut()) };
}

/// Forks, as C does, and takes note of the new worker.
pub(super) fn fork_worker() -> c_int {
    let mut children = children();
    if children.workers.is_empty() {
        children.spared = list();
    }
    // SAFETY: with one thread no other lock is held, so the copy may do anything.
    let pid = unsafe { fork() };
    match pid {
        0 => *children = Children { workers: Vec::new(), spared: Vec::new() },
        1.. => children.workers.push(pid),
        _ => {}
    }
    pid
}

/// Notes a worker's end. Whose the strays are is unknown, so they live until the last has ended.
pub(super) fn forget_worker(pid: c_int) {
    let mut children = children();
    children.workers.retain(|&worker| worker != pid);
    if children.workers.is_empty() {
        end_all_but(&children.spared);
    }
}

/// Ends all workers, and all that they started.
pub(super) fn end_all() {
    end_all_but(&children().spared);
}

fn end_all_but(spared: &[c_int]) {
    // Each that ends leaves its own children to us.
    loop {
        let mut doomed = list();
        // SAFETY: the id is still that of a child, since it has not been reaped.
        doomed.retain(|pid| !spared.contains(pid) && unsafe { kill(*pid, SIGKILL) } == 0);
        if doomed.is_empty() {
            return;
        }
        doomed.into_iter().for_each(reap);
    }
}

/// Reaps the strays that have ended by themselves, which would pile up during a long search.
pub(super) fn reap_ended() {
    let children = children();
    let is_stray = |pid: &c_int| {
        *pid != 0 && !children.workers.contains(pid) && !children.spared.contains(pid)
    };
    while let Some(pid) = peek().filter(is_stray) {
        reap(pid);
    }
}
