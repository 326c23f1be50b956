//! Has the kernel hold a worker to the rules that the subcommand has drawn up.

use super::ffi::{c_int, prctl};
use std::ffi::c_long;
use std::io;
use std::sync::OnceLock;

const PR_SET_SECCOMP: c_int = 22;
const PR_SET_NO_NEW_PRIVS: c_int = 38;
const SECCOMP_MODE_FILTER: usize = 2;
/// The same on every architecture.
const LANDLOCK_RESTRICT_SELF: c_long = 446;

static RULES: OnceLock<(c_int, Vec<u64>)> = OnceLock::new();

/// Gives every later worker the Landlock ruleset at a descriptor, and a seccomp filter.
pub fn confine_workers(ruleset: c_int, filter: Vec<u64>) {
    RULES.get_or_init(|| (ruleset, filter));
}

/// Whether workers are confined.
pub fn is_confined() -> bool {
    RULES.get().is_some()
}

/// Puts this process, which has one thread, under the rules if there are any.
pub fn enter() -> io::Result<()> {
    extern "C" {
        fn syscall(number: c_long, ...) -> c_long;
    }
    #[repr(C)]
    struct Program(u16, *const u64);
    let Some((ruleset, filter)) = RULES.get() else { return Ok(()) };
    let program = Program(filter.len() as u16, filter.as_ptr());
    // SAFETY: these only take rights from this process, and the program is live.
    let is_done = unsafe {
        prctl(PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize) == 0
            && syscall(LANDLOCK_RESTRICT_SELF, *ruleset, 0) == 0
            && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0
    };
    is_done.then_some(()).ok_or_else(io::Error::last_os_error)
}
