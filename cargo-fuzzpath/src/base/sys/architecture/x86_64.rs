//! x86-64: its machine code and its system calls.

use super::{Architecture, Reference};

pub const ARCHITECTURE: Architecture = Architecture {
    name: "x86_64",
    triple: "x86_64-unknown-linux-gnu",
    machine: object::Architecture::X86_64,
    references,
};

/// Nothing is disassembled: bytes that happen to give the exact start of a function are too rare to matter.
fn references(code: &[u8], start: usize) -> Vec<Reference> {
    let reference = |(bytes, at): (&[u8], usize)| match *bytes {
        // The operand of a call or a jump, or one that is relative to the instruction pointer.
        [before, a, b, c, d] if before & 0xfe == 0xe8 || before & 0xc7 == 5 => {
            Some((at + 1, (at + 5).wrapping_add_signed(i32::from_le_bytes([a, b, c, d]) as isize)))
        }
        _ => None,
    };
    code.windows(5).zip(start..).filter_map(reference).collect()
}

/// What confinement needs, where this program runs on it.
#[cfg(target_arch = "x86_64")]
pub mod own {
    use libc::c_long;

    /// The harmless calls that not every architecture has, or names so.
    #[rustfmt::skip]
    pub const OLDER: &[c_long] = { use libc::*; &[
        SYS_access, SYS_alarm, SYS_arch_prctl, SYS_creat, SYS_dup2, SYS_epoll_create, SYS_epoll_wait,
        SYS_fadvise64, SYS_fork, SYS_getdents, SYS_getpgrp, SYS_getrlimit, SYS_link, SYS_lstat, SYS_mkdir,
        SYS_pause, SYS_pipe, SYS_poll, SYS_readlink, SYS_rename, SYS_renameat, SYS_rmdir, SYS_select,
        SYS_sendfile, SYS_setrlimit, SYS_stat, SYS_symlink, SYS_time, SYS_unlink, SYS_vfork,
    ]};

    /// The calls that open a file, and which of their arguments has the flags.
    pub const OPENERS: &[(c_long, u8)] = &[(libc::SYS_openat, 2), (libc::SYS_open, 1)];

    /// What starts a program that is linked dynamically.
    pub const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
}
