//! Puts glibc's heap in a state that suits a search.

use super::ffi::{c_int, c_void, page};
use std::hint::black_box;

const M_TRIM_THRESHOLD: c_int = -1;
const M_MMAP_THRESHOLD: c_int = -3;
/// glibc keeps freed chunks up to this size in lists by exact size.
const LARGEST_LISTED: usize = 1032;

extern "C" {
    fn mallopt(setting: c_int, value: c_int) -> c_int;
    fn malloc(size: usize) -> *mut c_void;
    fn sbrk(change: isize) -> usize;
}

/// For a process whose `malloc` is not a sanitizer's.
pub fn prepare_heap_for_search() {
    // By default, a target that takes a large buffer on every run spends much of its time having
    // the same pages taken away and given back.
    // SAFETY: these only tune the allocator.
    unsafe {
        mallopt(M_MMAP_THRESHOLD, 4 << 20);
        mallopt(M_TRIM_THRESHOLD, 8 << 20);
    }
    fill_holes();
}

/// The holes that start-up left depend on such things as the length of the corpus's path. They
/// would decide the alignment and distance of the target's allocations, which its branches and
/// comparisons can see, so one seed would not give one search. Once they are filled, the heap grows
/// from a fresh page.
fn fill_holes() {
    // SAFETY: the memory is never used or freed.
    let take = |size| black_box(unsafe { malloc(size) }) as usize;
    let top = take(1 << 20);
    // Only glibc's heap grows upwards to the program break. Another `malloc` may never pass `top`.
    // SAFETY: with no change, this only reads the break.
    if !(super::image::code().end..unsafe { sbrk(0) }).contains(&top) {
        return;
    }
    for size in (24..=LARGEST_LISTED).rev().step_by(16) {
        while (1..top).contains(&take(size)) {}
    }
    let end = take(24);
    take(2 * page() - end % page() + 8);
}
