//! What a process would share with a fork of itself.

use crate::sys::side;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// How often the target has closed a file or changed a folder.
static FILE_USES: AtomicUsize = AtomicUsize::new(0);

/// So much of that as the kernel and the linker tell.
#[derive(Clone, Copy, PartialEq)]
pub struct Ties {
    descriptors: usize,
    shared_mappings: usize,
    children: usize,
    file_uses: usize,
}

impl Ties {
    /// Those of this process, unless it has threads or the kernel does not say.
    pub fn own() -> Option<Self> {
        let count = |folder: &str| Some(fs::read_dir(folder).ok()?.count());
        super::emulator::has_one_thread().then_some(())?;
        Some(Self {
            file_uses: FILE_USES.load(Relaxed),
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

/// Counts such a use, if it is the target's.
pub(super) fn note_file_use() {
    FILE_USES.fetch_add((!side::is_engine()).into(), Relaxed);
}

macro_rules! note_calls {
    ($($wrapper:ident = $real:ident($($name:ident),+);)+) => {$(
        #[no_mangle]
        unsafe extern "C" fn $wrapper($($name: usize),+) -> usize {
            extern "C" {
                fn $real($($name: usize),+) -> usize;
            }
            note_file_use();
            // SAFETY: the caller's arguments pass through unchanged.
            unsafe { $real($($name),+) }
        }
    )+};
}
note_calls! {
    __wrap_fclose = __real_fclose(stream);
    __wrap_mkdir = __real_mkdir(path, mode);
    __wrap_rename = __real_rename(from, to);
    __wrap_rmdir = __real_rmdir(path);
    __wrap_unlink = __real_unlink(path);
    __wrap_unlinkat = __real_unlinkat(folder, path, flags);
}
