//! The size of the stack that new processes get.

use rustix::process::{getrlimit, setrlimit, Resource, Rlimit};

/// Does some work, during which a process that we start has a stack of at most this many bytes.
pub fn with_stack<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let usual = getrlimit(Resource::Stack);
    let current = Some(usual.current.map_or(bytes, |usual| usual.min(bytes)));
    // A process may always move its own limit, up to the hard one.
    let _ = setrlimit(Resource::Stack, Rlimit { current, ..usual });
    let result = work();
    let _ = setrlimit(Resource::Stack, usual);
    result
}
