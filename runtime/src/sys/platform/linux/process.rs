//! Forking, waiting and signalling.

pub use super::culprit::Thread;
pub use super::descriptors::{null_device, open_standard_streams};

pub use super::emulator::has_one_thread;

use super::ffi::*;
use super::strays;
use crate::common::wire::wire;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// Requests to stop, and then requests to end a search as if its time were up.
const REQUESTS: [c_int; 5] = [SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2];
/// Nothing else sends this to a program like ours.
const PARENT_IS_GONE: c_int = SIGPWR;
const AWAITED: [c_int; 8] =
    [SIGCHLD, SIGIO, PARENT_IS_GONE, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2];

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static IS_ASKED_TO_FINISH: AtomicBool = AtomicBool::new(false);

/// Blocks the signals that [`sleep`] waits for, so that none is missed between two calls, and adopts
/// the processes that workers leave behind.
pub fn become_supervisor() {
    // SAFETY: these calls only change this process's signal state and limits.
    unsafe {
        sigprocmask(SIG_SETMASK, &SigSet::of(&AWAITED), std::ptr::null_mut());
        signal(SIGCHLD, SIG_DFL);
        signal(SIGPIPE, SIG_IGN);
        setrlimit(RLIMIT_CORE, &[0, 0]);
        prctl(PR_SET_CHILD_SUBREAPER, 1_usize);
    }
}

/// Undoes [`become_supervisor`]. Ctrl-C reaches the whole group, and only a supervisor may act on it,
/// or it would look like a crash.
pub fn become_worker() {
    // A signal that is ignored would stay so in the programs that the target starts.
    extern "C" fn overlook(number: c_int, info: &SigInfo) {
        if number != SIGPIPE && info.code <= 0 && info.address as u32 == std::process::id() {
            // SAFETY: these only have the signal do what the target raised it for.
            unsafe {
                signal(number, SIG_DFL);
                raise(number);
            }
        }
    }
    let handler = overlook as extern "C" fn(c_int, &SigInfo) as usize;
    let action = SigAction { handler, flags: SA_SIGINFO | SA_RESTART, ..SigAction::default() };
    // SAFETY: these calls only change this process's signal state.
    unsafe {
        for request in REQUESTS.into_iter().chain([SIGPIPE]) {
            // The target's set-up may have put a handler there, and `nohup` holds for all that we start.
            if handler_of(request) <= if request == SIGHUP { SIG_DFL } else { SIG_IGN } {
                sigaction(request, &action, std::ptr::null_mut());
            }
        }
        prctl(PR_SET_CHILD_SUBREAPER, 0_usize);
        sigprocmask(SIG_SETMASK, &SigSet::default(), std::ptr::null_mut());
    }
}

fn handler_of(signal: c_int) -> usize {
    let mut action = SigAction::default();
    // SAFETY: this only reads the setting into a live value.
    unsafe { sigaction(signal, std::ptr::null(), &mut action) };
    action.handler
}

/// Whether a debugger is attached to this process. Tools such as strace are not that.
pub fn is_debugged() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:")).unwrap_or("0");
    let name = std::fs::read_to_string(format!("/proc/{}/comm", tracer.trim())).unwrap_or_default();
    name.contains("gdb") || name.contains("lldb")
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

/// How long this process's threads have run for in all.
pub fn processor_time() -> Duration {
    const CLOCK_PROCESS_CPUTIME_ID: c_int = 2;
    let mut time = TimeSpec { seconds: 0, nanoseconds: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    Duration::new(time.seconds as u64, time.nanoseconds as u32)
}

/// Has this supervisor end, with all that it has started, when its parent does.
pub fn end_with_parent() {
    // SAFETY: this only changes this process's signal state.
    unsafe { prctl(PR_SET_PDEATHSIG, PARENT_IS_GONE as usize) };
}

/// Ends this supervisor, with all that it has started, since its parent has ended.
pub fn follow_parent() -> ! {
    strays::end_all();
    exit_now(crate::common::exit::INTERRUPTED)
}

/// Sleeps until a child ends, a doorbell rings, the user interrupts or the time is up.
pub fn sleep(at_most: Duration) {
    let wait =
        TimeSpec { seconds: at_most.as_secs() as i64, nanoseconds: at_most.subsec_nanos().into() };
    // SAFETY: both pointers are to live values, and the information is optional.
    let signal = unsafe { sigtimedwait(&SigSet::of(&AWAITED), std::ptr::null_mut(), &wait) };
    match signal {
        SIGINT | SIGTERM => INTERRUPTED.store(true, Relaxed),
        SIGHUP if handler_of(SIGHUP) != SIG_IGN => INTERRUPTED.store(true, Relaxed),
        SIGUSR1 | SIGUSR2 => IS_ASKED_TO_FINISH.store(true, Relaxed),
        SIGCHLD => strays::reap_ended(),
        PARENT_IS_GONE => follow_parent(),
        _ => {}
    }
}

/// Whether [`sleep`] has met a request to stop.
pub fn interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// Whether [`sleep`] has met a request to end a search in good order.
pub fn is_asked_to_finish() -> bool {
    IS_ASKED_TO_FINISH.load(Relaxed)
}

/// Ends this process as the end of `main` would, with its exit handlers.
pub fn exit_in_order() -> ! {
    // SAFETY: no other thread of ours is there to exit at the same time.
    unsafe { exit(0) }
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

/// The memory that the process with this id holds now.
pub fn resident_bytes(id: u32) -> u64 {
    let text = std::fs::read_to_string(format!("/proc/{id}/statm"));
    let pages = text.ok().and_then(|text| text.split(' ').nth(1)?.parse::<u64>().ok());
    pages.unwrap_or(0) * page() as u64
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ExitStatus {
    Exited { code: i32 },
    Signalled { signal: i32 },
}
wire!(enum ExitStatus { Exited { code }, Signalled { signal } });

impl ExitStatus {
    /// That of a process which had no say in its end.
    pub const KILLED: Self = Self::Signalled { signal: SIGKILL };
}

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
            // A panic must not unwind into the code that is the parent's to run.
            let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(body));
            exit_now(if ended.is_ok() { 0 } else { crate::common::exit::ERROR })
        }))
    }

    /// Like [`Self::fork`], but returns in the copy too, with `None`.
    pub fn split() -> io::Result<Option<Self>> {
        let (parent, pid) = (std::process::id() as c_int, strays::fork_worker());
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        if pid > 0 {
            return Ok(Some(Self { pid, ended: None, peak_bytes: 0 }));
        }
        // SAFETY: these only change this process's signal state, and read its parent.
        unsafe {
            prctl(PR_SET_PDEATHSIG, SIGKILL as usize);
            if getppid() != parent {
                exit_now(0);
            }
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
            strays::forget_worker(self.pid);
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

    /// The thread that holds up a run which has lasted this long.
    pub fn culprit(&self, lasted: Duration) -> Thread {
        super::culprit::find(self.pid, lasted)
    }

    /// Asks one of its threads to record its stack. Returns false if that is gone.
    pub fn sample(&self, thread: i32) -> bool {
        // SAFETY: the id is still this child's, since it has not been reaped.
        self.ended.is_none() && unsafe { tgkill(self.pid, thread, SAMPLE) } == 0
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
            unsafe {
                // Confinement may refuse the first.
                let _ = kill(self.pid, signal) == 0 || tgkill(self.pid, self.pid, signal) == 0;
            }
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
        SIGSYS => "SIGSYS (forbidden system call)",
        _ => return format!("signal {signal}"),
    };
    known.to_owned()
}
