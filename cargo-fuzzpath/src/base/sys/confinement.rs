//! Draws up the rules that the kernel holds a target to.
//!
//! Landlock decides where it may write. A seccomp filter lists the calls that it may make, so that
//! one which a later kernel adds is refused too.

use super::architecture::own::{LOADER, OLDER, OPENERS};
use landlock::{
    path_beneath_rules, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, Scope, ABI,
};
use libc::c_long;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
};
use std::collections::BTreeMap;
use std::error::Error;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// The calls that reach nothing outside the process, or only what Landlock allows.
#[rustfmt::skip]
const HARMLESS: &[c_long] = { use libc::*; &[
    // Memory.
    SYS_brk, SYS_get_mempolicy, SYS_madvise, SYS_mbind, SYS_membarrier, SYS_memfd_create, SYS_mincore,
    SYS_mlock, SYS_mlock2, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_msync, SYS_munlock, SYS_munmap,
    // Files.
    SYS_chdir, SYS_faccessat, SYS_faccessat2, SYS_fchdir, SYS_fgetxattr, SYS_flistxattr, SYS_fstat,
    SYS_fstatfs, SYS_getcwd, SYS_getdents64, SYS_getxattr, SYS_lgetxattr, SYS_linkat, SYS_listxattr,
    SYS_llistxattr, SYS_mkdirat, SYS_newfstatat, SYS_readlinkat, SYS_renameat2, SYS_statfs, SYS_statx,
    SYS_symlinkat, SYS_umask, SYS_unlinkat,
    // Descriptors that it has.
    SYS_close, SYS_close_range, SYS_copy_file_range, SYS_dup, SYS_dup3, SYS_epoll_create1, SYS_epoll_ctl,
    SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd2, SYS_fallocate, SYS_fcntl, SYS_fdatasync, SYS_flock,
    SYS_fsync, SYS_ftruncate, SYS_getsockopt, SYS_lseek, SYS_pipe2, SYS_ppoll, SYS_pread64, SYS_preadv,
    SYS_pselect6, SYS_pwrite64, SYS_pwritev, SYS_read, SYS_readv, SYS_recvfrom, SYS_recvmsg, SYS_sendmsg,
    SYS_sendto, SYS_setsockopt, SYS_shutdown, SYS_splice, SYS_write, SYS_writev,
    // Its own threads and forks. A sanitizer stops them with `ptrace`, which Landlock keeps among them.
    SYS_clone, SYS_clone3, SYS_exit, SYS_exit_group, SYS_futex, SYS_get_robust_list, SYS_personality,
    SYS_pidfd_open, SYS_prctl, SYS_process_vm_readv, SYS_ptrace, SYS_rseq, SYS_sched_yield, SYS_seccomp,
    SYS_set_robust_list, SYS_set_tid_address, SYS_setpgid, SYS_setsid, SYS_wait4, SYS_waitid,
    // Signals. `abort` needs `tgkill`.
    SYS_restart_syscall, SYS_rt_sigaction, SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_rt_sigreturn,
    SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_sigaltstack, SYS_signalfd4, SYS_tgkill,
    // Time.
    SYS_clock_getres, SYS_clock_gettime, SYS_clock_nanosleep, SYS_getitimer, SYS_gettimeofday, SYS_nanosleep,
    SYS_setitimer, SYS_timer_create, SYS_timer_delete, SYS_timer_gettime, SYS_timer_settime,
    SYS_timerfd_create, SYS_timerfd_gettime, SYS_timerfd_settime, SYS_times,
    // Questions.
    SYS_getcpu, SYS_getegid, SYS_geteuid, SYS_getgid, SYS_getgroups, SYS_getpgid, SYS_getpid, SYS_getppid,
    SYS_getpriority, SYS_getrandom, SYS_getresgid, SYS_getresuid, SYS_getrusage, SYS_getsid, SYS_gettid,
    SYS_getuid, SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_sched_getaffinity,
    SYS_sched_getparam, SYS_sched_getscheduler, SYS_sysinfo, SYS_uname,
]};

/// The rules for one process and its forks.
pub struct Confinement {
    ruleset: RulesetCreated,
    filter: BpfProgram,
}

impl Confinement {
    /// Lets a process write at and below these paths, and start no program but this one.
    /// It fails where the kernel cannot confine.
    pub fn new(writable: &[&Path], program: Option<&Path>) -> io::Result<Self> {
        let both = || {
            Ok(Self { ruleset: ruleset(writable, program)?, filter: filter(program.is_some())? })
        };
        (both() as Result<Self>).map_err(io::Error::other)
    }

    /// The ruleset's descriptor and the filter's instructions, for a process that applies them itself.
    pub fn into_parts(self) -> io::Result<(OwnedFd, Vec<u64>)> {
        let word = |it: seccompiler::sock_filter| {
            u64::from(it.code)
                | u64::from(it.jt) << 16
                | u64::from(it.jf) << 24
                | u64::from(it.k) << 32
        };
        let descriptor = Option::<OwnedFd>::from(self.ruleset).ok_or(io::ErrorKind::Unsupported)?;
        Ok((descriptor, self.filter.into_iter().map(word).collect()))
    }

    /// Does some work in a thread that is under the rules, as is any process that it starts.
    pub fn around<T: Send>(self, work: impl FnOnce() -> T + Send) -> io::Result<T> {
        let confined = move || {
            self.ruleset.restrict_self().map_err(io::Error::other)?;
            seccompiler::apply_filter(&self.filter).map_err(io::Error::other)?;
            Ok(work())
        };
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn ruleset(writable: &[&Path], program: Option<&Path>) -> Result<RulesetCreated> {
    let writes = AccessFs::from_write(ABI::V3);
    let startable = program.into_iter().flat_map(|program| [program, LOADER.as_ref()]);
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V1) | AccessFs::Execute)?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(writes)?
        .scope(Scope::Signal)?
        .create()?
        .add_rules(path_beneath_rules(writable.iter().chain([&"/dev/null".as_ref()]), writes))?
        .add_rules(path_beneath_rules(startable, AccessFs::Execute))?;
    Ok(ruleset)
}

fn filter(can_start: bool) -> Result<BpfProgram> {
    let always = HARMLESS.iter().chain(OLDER).chain(can_start.then_some(&libc::SYS_execve));
    let mut calls = BTreeMap::from_iter(always.map(|&call| (call, Vec::new())));
    let mut allow = |call, argument, test: SeccompCmpOp, value: u64| -> Result<()> {
        let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value)?;
        calls.entry(call).or_default().push(SeccompRule::new(vec![condition])?);
        Ok(())
    };
    // Before Linux 6.2, Landlock lets a file be emptied as it is opened for reading.
    for &(call, flags) in OPENERS {
        for (mask, value) in [(libc::O_TRUNC, 0), (libc::O_WRONLY, !0), (libc::O_RDWR, !0)] {
            allow(call, flags, MaskedEq(mask as u64), (mask & value) as u64)?;
        }
    }
    // A socket for datagrams could send to any other.
    for kind in [libc::SOCK_STREAM, libc::SOCK_SEQPACKET] {
        allow(libc::SYS_socketpair, 1, MaskedEq(0xf), kind as u64)?;
    }
    for request in [
        libc::TCGETS,
        libc::TCGETS2,
        libc::TIOCGWINSZ,
        libc::FIONREAD,
        libc::FIONBIO,
        libc::FIOCLEX,
    ] {
        allow(libc::SYS_ioctl, 1, Eq, request)?;
    }
    for call in [libc::SYS_prlimit64, libc::SYS_sched_setaffinity] {
        allow(call, 0, Eq, 0)?;
    }
    // Landlock gives the same error, by which a panic is known to come from a refusal.
    let refusal = SeccompAction::Errno(libc::EACCES as u32);
    let architecture = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(calls, refusal, SeccompAction::Allow, architecture)?.try_into()?)
}
