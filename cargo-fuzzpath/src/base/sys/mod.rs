//! All that depends on the system or the architecture. A port changes only this folder.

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

/// The options that `cfg` finds set on every platform that can be fuzzed, with their values.
const CFG: &[(&str, &str)] = &[
    ("unix", ""),
    ("target_endian", "little"),
    ("target_env", "gnu"),
    ("target_family", "unix"),
    ("target_os", "linux"),
    ("target_pointer_width", "64"),
    ("target_vendor", "unknown"),
];

/// Whether `cfg` finds an option set there, perhaps to a value, unless that depends on the build.
pub fn is_set(option: &str, value: Option<&str>) -> Option<bool> {
    if option == "target_arch" {
        return Architecture::ALL.iter().all(|it| Some(it.name) != value).then_some(false);
    }
    let (_, set) = CFG.iter().find(|(known, _)| *known == option)?;
    Some(value.is_none_or(|value| value == *set))
}
