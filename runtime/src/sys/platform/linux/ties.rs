//! What a process would share with a fork of itself.

use std::fs;

/// So much of that as the kernel tells.
#[derive(Clone, Copy, PartialEq)]
pub struct Ties {
    descriptors: usize,
    shared_mappings: usize,
    children: usize,
}

impl Ties {
    /// Those of this process, unless it has threads or the kernel does not say.
    pub fn own() -> Option<Self> {
        let count = |folder: &str| Some(fs::read_dir(folder).ok()?.count());
        super::emulator::has_one_thread().then_some(())?;
        Some(Self {
            descriptors: count("/proc/self/fd")?,
            shared_mappings: fs::read_to_string("/proc/self/maps").ok()?.matches(" rw-s ").count(),
            children: fs::read_to_string("/proc/thread-self/children").unwrap_or_default().len(),
        })
    }
}

/// How many bytes this process has written to files, pipes and terminals since it was forked.
pub fn written_bytes() -> Option<u64> {
    fs::read_to_string("/proc/self/io")
        .ok()?
        .lines()
        .find_map(|line| line.strip_prefix("wchar: ")?.parse().ok())
}
