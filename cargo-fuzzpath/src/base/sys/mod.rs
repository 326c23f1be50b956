//! All that depends on the system or the architecture. A port changes only this folder.

mod confinement;
mod files;
mod process;
mod signals;
mod stack;

pub use confinement::Confinement;
pub use files::{
    is_writable, lock, lock_shared, own_program, symlink, try_lock, Access, Files, MemoryFile,
};
pub use process::{
    exec, give_way, in_own_group, limit_memory, share_with_children, was_killed, Descriptor, Socket,
};
pub use signals::{interrupt, on_interrupt};
pub use stack::with_stack;

/// The one platform that the runtime is written for.
pub const SUPPORTED_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// The options that `cfg` finds set there, with their values.
pub const SUPPORTED_CFG: &[(&str, &str)] = &[
    ("unix", ""),
    ("target_arch", "x86_64"),
    ("target_endian", "little"),
    ("target_env", "gnu"),
    ("target_family", "unix"),
    ("target_feature", "sse2"),
    ("target_os", "linux"),
    ("target_pointer_width", "64"),
    ("target_vendor", "unknown"),
];
