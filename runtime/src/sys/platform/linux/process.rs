//! Forking, waiting and signalling.

use super::ffi::*;
use crate::common::wire::wire;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

const AWAITED: [c_int; 4] = [SIGCHLD, SIGIO, SIGINT, SIGTERM];

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Blocks the signals that [`sleep`] waits for, so that none is missed between two calls.
pub fn become_supervisor() {
    // SAFETY: these calls only change this process's signal state and limits.
    unsafe {
        sigprocmask(SIG_SETMASK, &SigSet::of(&AWAITED), std::ptr::null_mut());
        signal(SIGCHLD, SIG_DFL);
        signal(SIGPIPE, SIG_IGN);
        setrlimit(RLIMIT_CORE, &[0, 0]);
    }
}

/// Undoes [`become_supervisor`]. Ctrl-C reaches the whole group, and only a supervisor may act on it,
/// or it would look like a crash.
pub fn become_worker() {
    // SAFETY: these calls only change this process's signal state.
    unsafe {
        signal(SIGINT, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        sigprocmask(SIG_SETMASK, &SigSet::default(), std::ptr::null_mut());
    }
}

/// Whether a fork of this process would be whole.
pub fn has_one_thread() -> bool {
    std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1)
}

/// Calls `work` with the main thread's stack allowed to grow further, here and in new forks.
pub fn with_more_stack<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let mut usual = [0; 2];
    // SAFETY: the pointer is to a live value.
    if unsafe { getrlimit(RLIMIT_STACK, &mut usual) } != 0 {
        return work();
    }
    let [soft, hard] = usual;
    // SAFETY: this only changes this process's limits.
    let set = |soft| unsafe { setrlimit(RLIMIT_STACK, &[soft, hard]) };
    set(soft.saturating_add(bytes).min(hard));
    let result = work();
    set(soft);
    result
}

/// Has this process killed when its parent ends, however that happens.
pub fn die_with_parent() {
    // SAFETY: this only changes this process's signal state.
    unsafe { prctl(PR_SET_PDEATHSIG, SIGKILL as usize) };
}

/// Sleeps until a child ends, a doorbell rings, the user interrupts or the time is up.
pub fn sleep(at_most: Duration) {
    let wait =
        TimeSpec { seconds: at_most.as_secs() as i64, nanoseconds: at_most.subsec_nanos().into() };
    // SAFETY: both pointers are to live values, and the information is optional.
    let signal = unsafe { sigtimedwait(&SigSet::of(&AWAITED), std::ptr::null_mut(), &wait) };
    if signal == SIGINT || signal == SIGTERM {
        INTERRUPTED.store(true, Relaxed);
    }
}

/// Whether [`sleep`] has met a request to stop.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Ends this process without running exit handlers, which belong to the target.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: always safe to call.
    unsafe { _exit(status) }
}

/// Writes out what the target has printed but not flushed.
pub fn flush_output() {
    let _ = io::stdout().flush();
    // SAFETY: null means every open stream.
    unsafe { fflush(std::ptr::null_mut()) };
}

/// Points standard input at nothing, and standard output and error at the files given.
pub fn redirect(outputs: [Option<&File>; 2]) {
    let nothing = null_device();
    for (stream, file) in (0..).zip([nothing.as_ref(), outputs[0], outputs[1]]) {
        if let Some(file) = file {
            // SAFETY: the standard streams are owned by no Rust value.
            unsafe { dup2(file.as_raw_fd(), stream) };
        }
    }
}

/// A file with nothing in it.
pub fn null_device() -> Option<File> {
    File::open("/dev/null").ok()
}

/// The memory that the process with this id holds now.
pub fn resident_bytes(id: u32) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{id}/statm"));
    let pages = text.ok().and_then(|text| text.split(' ').nth(1)?.parse::<u64>().ok());
    pages.unwrap_or(0) * PAGE as u64
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExitStatus {
    Exited { code: i32 },
    Signalled { signal: i32 },
}
wire!(enum ExitStatus { Exited { code }, Signalled { signal } });

/// A forked process. It is killed when dropped, and when its parent dies.
pub struct Child {
    pid: c_int,
    ended: Option<ExitStatus>,
    peak_bytes: u64,
}

impl Child {
    /// Runs `body` in a copy of this process, which must have one thread.
    pub fn fork(body: impl FnOnce()) -> io::Result<Self> {
        Ok(Self::split()?.unwrap_or_else(|| {
            body();
            exit_now(0)
        }))
    }

    /// Like [`Self::fork`], but returns in the copy too, with `None`.
    pub fn split() -> io::Result<Option<Self>> {
        // SAFETY: with one thread no lock is held, so the copy may do anything.
        let (parent, pid) = unsafe { (getpid(), fork()) };
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        if pid > 0 {
            return Ok(Some(Self { pid, ended: None, peak_bytes: 0 }));
        }
        die_with_parent();
        // SAFETY: always safe to call.
        if unsafe { getppid() } != parent {
            exit_now(0);
        }
        become_worker();
        Ok(None)
    }

    /// How it ended, if it has.
    pub fn status(&mut self) -> Option<ExitStatus> {
        self.reap(WNOHANG)
    }

    fn reap(&mut self, flags: c_int) -> Option<ExitStatus> {
        let (mut status, mut usage) = (0, ResourceUsage::default());
        // SAFETY: both pointers are to live values.
        if self.ended.is_none() && unsafe { wait4(self.pid, &mut status, flags, &mut usage) } > 0 {
            self.peak_bytes = self.peak_bytes.max(usage.peak_kib as u64 * 1024);
            self.ended = Some(match status & 0x7f {
                0 => ExitStatus::Exited { code: status >> 8 & 0xff },
                signal => ExitStatus::Signalled { signal },
            });
        }
        self.ended
    }

    /// The most memory that it is known to have held at once.
    pub fn peak_bytes(&mut self) -> u64 {
        if self.ended.is_none() {
            self.peak_bytes = self.peak_bytes.max(resident_bytes(self.pid as u32));
        }
        self.peak_bytes
    }

    /// Asks it to record its stack and end.
    pub fn halt(&self) {
        self.signal(SIGALRM);
    }

    /// Passes Ctrl-C on to it, for when it is a supervisor itself.
    pub fn interrupt(&self) {
        self.signal(SIGINT);
    }

    /// Ends it at once.
    pub fn kill(&self) {
        self.signal(SIGKILL);
    }

    fn signal(&self, signal: c_int) {
        if self.ended.is_none() {
            // SAFETY: the id is still this child's, since it has not been reaped.
            unsafe { kill(self.pid, signal) };
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
        self.reap(0);
    }
}

/// Whether a signal is that of an invalid access to memory.
pub fn is_invalid_access(signal: i32) -> bool {
    signal == SIGSEGV
}

/// A signal's name and meaning.
pub fn describe_signal(signal: i32) -> String {
    let known = match signal {
        SIGILL => "SIGILL (illegal instruction)",
        SIGTRAP => "SIGTRAP (breakpoint)",
        SIGABRT => "SIGABRT (abort)",
        SIGBUS => "SIGBUS (bus error)",
        SIGFPE => "SIGFPE (arithmetic error)",
        SIGKILL => "SIGKILL (killed)",
        SIGSEGV => "SIGSEGV (invalid memory access)",
        SIGALRM => "SIGALRM (alarm)",
        _ => return format!("signal {signal}"),
    };
    known.to_owned()
}
