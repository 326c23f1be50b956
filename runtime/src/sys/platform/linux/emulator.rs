//! What differs where an emulator, such as qemu-user, runs this program as a part of its own process.

use super::ffi::{c_int, prctl};
use std::fs;
use std::sync::OnceLock;

/// An emulator answers for the first of these itself, and the kernel names the emulator for the second.
pub(super) fn is_present() -> bool {
    let [own, real] = ["/proc/self/exe", "/proc/thread-self/exe"].map(fs::read_link);
    own.is_ok_and(|own| real.is_ok_and(|real| own != real))
}

/// Whether a fork of this process would be whole. An emulator has threads, but starts them again in a fork.
///
/// The first call must come before the target's set-up.
pub fn has_one_thread() -> bool {
    static USUAL: OnceLock<usize> = OnceLock::new();
    let count = fs::read_dir("/proc/self/task").map_or(0, Iterator::count);
    count == *USUAL.get_or_init(|| if count > 1 && is_present() { count } else { 1 })
}

/// What this kernel or emulator cannot do for a supervisor, and what follows from that.
pub fn shortcomings() -> Option<&'static str> {
    const PR_GET_CHILD_SUBREAPER: c_int = 37;
    let mut adopts: c_int = 0;
    // SAFETY: the pointer is to a live value.
    unsafe { prctl(PR_GET_CHILD_SUBREAPER, &raw mut adopts) };
    (adopts == 0).then_some("this kernel or emulator cannot adopt orphans, so a process that the target leaves behind is not ended")
}
