//! All that depends on the architecture or the operating system. A port supplies these names.

#[cfg(target_arch = "aarch64")]
mod aarch64;
mod comparison;
mod hooks;
mod linux;
mod scan;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
use aarch64 as architecture;
#[cfg(target_arch = "x86_64")]
use x86_64 as architecture;

pub use linux::confinement;
pub use linux::container::Container;
pub use linux::emulator::shortcomings;
pub use linux::files::{file_identity, os_str, Files, MemoryFile};
pub use linux::heap::prepare_heap_for_search;
pub use linux::process::{self, Child, ExitStatus};
pub use linux::randomness::fix_addresses;
pub use linux::sockets::{adopt, socket_pair, Doorbell, Socket};
pub(crate) use linux::start::{first_constructor, Constructor};
pub use linux::ties::{written_bytes, Ties};

pub(super) use architecture::{
    assembly, call_with_exit, find_comparisons, leave_call, write_code, Code, Context, Sides,
    BREAKPOINT,
};
pub(super) use comparison::Comparison;
pub(super) use hooks::{hook, optional_function};
pub(super) use linux::faults::{self, Fault};
pub(super) use linux::files::next_descriptor;
pub(super) use linux::image;
pub(super) use linux::memory::Mapping;
pub(super) use linux::randomness::seed_hash_maps;
pub(super) use linux::start::run_constructors_after;
pub(super) use linux::unwinding::unwind_to;
pub(super) use scan::VectorScan;
