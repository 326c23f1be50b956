//! All that depends on the architecture or the operating system. A port supplies these names.

mod linux;
mod x86_64;

use x86_64 as architecture;

pub use linux::confinement;
pub use linux::container::Container;
pub use linux::files::{file_identity, os_str, Files, MemoryFile};
pub use linux::heap::prepare_heap_for_search;
pub use linux::process::{self, Child, ExitStatus};
pub use linux::randomness::fix_addresses;
pub use linux::sockets::{adopt, socket_pair, Doorbell, Socket};
pub(crate) use linux::start::{first_constructor, Constructor};
pub use linux::ties::{written_bytes, Ties};

pub(super) use architecture::{
    argument_after, comparisons, escape, hook, optional_function, Context, VectorScan,
};
pub(super) use linux::faults::{self, Fault};
pub(super) use linux::files::next_descriptor;
pub(super) use linux::image;
pub(super) use linux::memory::Mapping;
pub(super) use linux::randomness::seed_hash_maps;
pub(super) use linux::start::run_constructors_after;
pub(super) use linux::unwinding::unwind_to;
