//! What the rest may know of the system and the architecture.

mod architecture;
mod confinement;
mod files;
mod process;
mod signals;
mod stack;

pub use architecture::Architecture;
pub use confinement::Confinement;
pub use files::{
    is_writable, lock, lock_shared, own_program, symlink, try_lock, Access, Files, MemoryFile,
};
pub use process::{
    exec, give_way, in_own_group, limit_memory, share_with_children, was_killed, Descriptor, Socket,
};
pub use signals::{interrupt, on_interrupt};
pub use stack::with_stack;
