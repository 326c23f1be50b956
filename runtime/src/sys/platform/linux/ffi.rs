//! Declarations from glibc and libgcc. Those that differ between architectures are in the
//! architecture's file.

pub use crate::sys::platform::architecture::{Context, O_TMPFILE};
pub use std::ffi::{c_char, c_int, c_void};

pub const SIGHUP: c_int = 1;
pub const SIGINT: c_int = 2;
pub const SIGILL: c_int = 4;
pub const SIGTRAP: c_int = 5;
pub const SIGABRT: c_int = 6;
pub const SIGBUS: c_int = 7;
pub const SIGFPE: c_int = 8;
pub const SIGKILL: c_int = 9;
pub const SIGUSR1: c_int = 10;
pub const SIGSEGV: c_int = 11;
pub const SIGUSR2: c_int = 12;
pub const SIGPIPE: c_int = 13;
pub const SIGALRM: c_int = 14;
pub const SIGTERM: c_int = 15;
pub const SIGCHLD: c_int = 17;
pub const SIGIO: c_int = 29;
pub const SIGPWR: c_int = 30;
pub const SIGSYS: c_int = 31;
/// A real-time signal, which a target is unlikely to have a use for.
pub const SAMPLE: c_int = 45;

pub const SIG_DFL: usize = 0;
pub const SIG_IGN: usize = 1;
pub const SIG_SETMASK: c_int = 2;
pub const SA_SIGINFO: c_int = 4;
pub const SA_ONSTACK: c_int = 0x0800_0000;
pub const SA_RESTART: c_int = 0x1000_0000;
pub const SS_DISABLE: c_int = 2;
pub const WNOHANG: c_int = 1;
pub const WEXITED: c_int = 4;
pub const WNOWAIT: c_int = 0x0100_0000;
pub const P_ALL: c_int = 0;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const PR_SET_CHILD_SUBREAPER: c_int = 36;
pub const RLIMIT_STACK: c_int = 3;
pub const RLIMIT_CORE: c_int = 4;

pub const PROT_READ_WRITE: c_int = 3;
pub const MAP_SHARED: c_int = 1;
pub const MAP_PRIVATE: c_int = 2;
pub const MAP_ANONYMOUS: c_int = 0x20;
pub const MAP_NORESERVE: c_int = 0x4000;
pub const MADV_DONTNEED: c_int = 4;

pub const O_APPEND: c_int = 0o2000;
pub const O_NONBLOCK: c_int = 0o4000;
pub const O_ASYNC: c_int = 0o20000;
pub const AT_FDCWD: c_int = -100;
pub const AT_SYMLINK_FOLLOW: c_int = 0x400;
pub const F_SETFD: c_int = 2;
pub const F_SETFL: c_int = 4;
pub const F_SETOWN: c_int = 8;
pub const F_DUPFD_CLOEXEC: c_int = 1030;
pub const FD_CLOEXEC: c_int = 1;
/// Frees a range of a file, and keeps the file's size.
pub const PUNCH_HOLE: c_int = 3;
/// Marks a library that is loaded already as never to be unloaded.
pub const RTLD_PIN: c_int = 1 | 4 | 0x1000;

#[repr(C)]
#[derive(Default)]
pub struct SigSet([u64; 16]);

impl SigSet {
    pub fn of(signals: &[c_int]) -> Self {
        let mut set = Self::default();
        for signal in signals {
            set.0[0] |= 1 << (signal - 1);
        }
        set
    }
}

#[repr(C)]
#[derive(Default)]
pub struct SigAction {
    pub handler: usize,
    pub mask: SigSet,
    pub flags: c_int,
    pub restorer: usize,
}

/// The start of `siginfo_t`, as it is for faults.
#[repr(C)]
pub struct SigInfo {
    _number: c_int,
    _errno: c_int,
    pub code: c_int,
    /// For a signal that a process sent, the low half is its id.
    pub address: usize,
}

/// `siginfo_t`, as it is for a child that has ended.
#[repr(C, align(8))]
#[derive(Default)]
pub struct ChildInfo {
    _before: [c_int; 4],
    pub pid: c_int,
    _after: [c_int; 27],
}

/// What the loader knows of an address.
#[repr(C)]
#[derive(Default)]
pub struct LoaderInfo {
    pub file: usize,
    pub base: usize,
    _symbol: [usize; 2],
}

#[repr(C)]
#[derive(Default)]
pub struct SignalStack {
    pub base: usize,
    pub flags: c_int,
    pub size: usize,
}

#[repr(C)]
#[derive(Default)]
pub struct ResourceUsage {
    _times: [i64; 4],
    pub peak_kib: i64,
    _rest: [i64; 13],
}

#[repr(C)]
pub struct TimeSpec {
    pub seconds: i64,
    pub nanoseconds: i64,
}

/// The bytes in a page of memory, which each kernel for AArch64 chooses.
pub fn page() -> usize {
    const AT_PAGESZ: u64 = 6;
    // SAFETY: always safe to call.
    unsafe { getauxval(AT_PAGESZ) }
}

pub type UnwindStep = extern "C" fn(*mut c_void, *mut c_void) -> c_int;

extern "C" {
    pub fn fork() -> c_int;
    pub fn getpid() -> c_int;
    pub fn getppid() -> c_int;
    pub fn kill(pid: c_int, signal: c_int) -> c_int;
    pub fn tgkill(pid: c_int, thread: c_int, signal: c_int) -> c_int;
    pub fn raise(signal: c_int) -> c_int;
    pub fn waitid(kind: c_int, id: c_int, info: *mut ChildInfo, flags: c_int) -> c_int;
    pub fn wait4(pid: c_int, status: *mut c_int, flags: c_int, usage: *mut ResourceUsage) -> c_int;
    pub fn prctl(option: c_int, ...) -> c_int;
    pub fn getrlimit(resource: c_int, limits: *mut [u64; 2]) -> c_int;
    pub fn setrlimit(resource: c_int, limits: *const [u64; 2]) -> c_int;
    pub fn exit(status: c_int) -> !;
    pub fn _exit(status: c_int) -> !;
    pub fn atexit(callback: extern "C" fn()) -> c_int;
    pub fn pause() -> c_int;
    pub fn clock_gettime(clock: c_int, time: *mut TimeSpec) -> c_int;
    pub fn gettid() -> c_int;
    pub fn getauxval(key: u64) -> usize;

    pub fn signal(signal: c_int, handler: usize) -> usize;
    pub fn sigaction(signal: c_int, new: *const SigAction, old: *mut SigAction) -> c_int;
    pub fn sigprocmask(how: c_int, new: *const SigSet, old: *mut SigSet) -> c_int;
    pub fn sigtimedwait(set: *const SigSet, info: *mut c_void, wait: *const TimeSpec) -> c_int;
    pub fn sigaltstack(new: *const SignalStack, old: *mut SignalStack) -> c_int;

    pub fn mmap(at: usize, len: usize, prot: c_int, flags: c_int, fd: c_int, offset: i64) -> isize;
    pub fn madvise(at: usize, len: usize, advice: c_int) -> c_int;
    pub fn mprotect(at: usize, len: usize, prot: c_int) -> c_int;
    pub fn munmap(at: usize, len: usize) -> c_int;

    pub fn memfd_create(name: *const c_char, flags: u32) -> c_int;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn fcntl(fd: c_int, command: c_int, ...) -> c_int;
    pub fn fallocate(fd: c_int, mode: c_int, offset: i64, len: i64) -> c_int;
    pub fn fflush(stream: *mut c_void) -> c_int;
    pub fn linkat(
        from_folder: c_int,
        from: *const c_char,
        to_folder: c_int,
        to: *const c_char,
        flags: c_int,
    ) -> c_int;

    pub fn dladdr(address: usize, info: *mut LoaderInfo) -> c_int;
    pub fn dlopen(file: usize, flags: c_int) -> *mut c_void;

    /// Our own walks pass by the wrapper that notes the target's.
    #[cfg_attr(not(test), link_name = "__real__Unwind_Backtrace")]
    pub fn _Unwind_Backtrace(step: UnwindStep, state: *mut c_void) -> c_int;
    pub fn _Unwind_FindEnclosingFunction(address: usize) -> usize;
    pub fn _Unwind_GetIPInfo(frame: *mut c_void, is_exact: *mut c_int) -> usize;
}
