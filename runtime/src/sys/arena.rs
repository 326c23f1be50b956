//! The engine's own heap. A target's global allocator may count, limit or check what it is asked for,
//! so it sees nothing of ours.
//!
//! The linker wraps the compiler's four entries to that allocator. New memory goes by the thread's
//! [`side`], and old memory by its address, since `std` hands some from one side to the other.

use super::platform::Mapping;
use super::{allocation, side};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// All our memory is in whole, aligned chunks of this size.
const CHUNK: usize = 16 << 20;
/// A larger block has chunks of its own, which go back to the system with it.
const LARGEST_SHARED: usize = CHUNK / 4;
/// Enough for each size up to that: four classes to a doubling.
const CLASSES: usize = 4 * 23;
const MOST_ALIGNMENT: usize = 4096;

/// A bit for each chunk of the address space. Its untouched pages cost nothing.
static IS_OURS: [AtomicU64; (1 << 48) / CHUNK / 64] =
    [const { AtomicU64::new(0) }; (1 << 48) / CHUNK / 64];

static BLOCKS: Mutex<Blocks> = Mutex::new(Blocks { freed: [0; CLASSES], next: 0, end: 0 });

struct Blocks {
    /// For each class, the last block freed. Its first word leads to the one before.
    freed: [usize; CLASSES],
    /// What is left of the newest chunk.
    next: usize,
    end: usize,
}

fn blocks() -> MutexGuard<'static, Blocks> {
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

#[inline(always)]
fn is_ours(block: *mut u8) -> bool {
    let chunk = block as usize / CHUNK;
    IS_OURS.get(chunk / 64).is_some_and(|word| word.load(Relaxed) >> (chunk % 64) & 1 != 0)
}

fn flip(start: usize, len: usize) {
    for chunk in start / CHUNK..(start + len) / CHUNK {
        IS_OURS[chunk / 64].fetch_xor(1 << (chunk % 64), Relaxed);
    }
}

fn new_chunks(len: usize) -> Option<usize> {
    let start = Mapping::private_aligned(len, CHUNK).ok()?.leak();
    flip(start, len);
    Some(start)
}

/// The class of a block, unless it has chunks of its own, and its real size.
fn measure(size: usize, align: usize) -> (Option<usize>, usize) {
    if size > LARGEST_SHARED || align > MOST_ALIGNMENT {
        return (None, size.next_multiple_of(CHUNK));
    }
    let size = if align > 16 { size.max(align).next_power_of_two() } else { size.max(16) };
    let step = (1 << size.ilog2() >> 2).max(16);
    let size = size.next_multiple_of(step);
    let power = size.ilog2() as usize;
    (Some(4 * power + (size >> (power - 2) & 3)), size)
}

/// A block, and whether it is all zeros.
fn take(size: usize, align: usize) -> Option<(*mut u8, bool)> {
    let (class, size) = measure(size, align);
    let Some(class) = class else { return Some((new_chunks(size)? as *mut u8, true)) };
    let mut blocks = blocks();
    if let block @ 1.. = blocks.freed[class] {
        // SAFETY: `give_back` wrote the link there.
        blocks.freed[class] = unsafe { (block as *const usize).read() };
        return Some((block as *mut u8, false));
    }
    let mut block = blocks.next.next_multiple_of((1 << size.trailing_zeros()).min(MOST_ALIGNMENT));
    if block + size > blocks.end {
        block = new_chunks(CHUNK)?;
        blocks.end = block + CHUNK;
    }
    blocks.next = block + size;
    Some((block as *mut u8, true))
}

/// Requires a block that [`take`] gave for this size and alignment.
#[inline(never)]
unsafe fn give_back(block: *mut u8, size: usize, align: usize) {
    // SAFETY: the block is no longer in use, and has room for a word.
    match measure(size, align) {
        (Some(class), _) => unsafe {
            let mut blocks = blocks();
            block.cast::<usize>().write(std::mem::replace(&mut blocks.freed[class], block as usize))
        },
        (None, size) => {
            flip(block as usize, size);
            drop(unsafe { Mapping::private_again(block as usize, size) });
        }
    }
}

#[inline(never)]
fn allocate(size: usize, align: usize, wants_zeros: bool) -> *mut u8 {
    let Some((block, is_zero)) = take(size, align) else { return std::ptr::null_mut() };
    if wants_zeros && !is_zero {
        // SAFETY: the block is at least that long.
        unsafe { block.write_bytes(0, size) };
    }
    block
}

/// Requires what [`give_back`] does.
#[inline(never)]
unsafe fn resize(old: *mut u8, size: usize, align: usize, new_size: usize) -> *mut u8 {
    if measure(size, align) == measure(new_size, align) {
        return old;
    }
    let new = allocate(new_size, align, false);
    if !new.is_null() {
        // SAFETY: both blocks are at least as long as the shorter size.
        unsafe {
            new.copy_from_nonoverlapping(old, size.min(new_size));
            give_back(old, size, align);
        }
    }
    new
}

/// The names start with a hash of the compiler's version.
macro_rules! wrap {
    ($symbol:literal: fn $wrapper:ident($($name:ident: $type:ty),*) -> $result:ty, asks $asked:expr, if $is_ours:expr => $ours:expr) => {
        #[export_name = concat!("__wrap_", env!("FUZZPATH_COMPILER_PREFIX"), $symbol)]
        unsafe fn $wrapper($($name: $type),*) -> $result {
            extern "Rust" {
                #[link_name = concat!("__real_", env!("FUZZPATH_COMPILER_PREFIX"), $symbol)]
                fn real($($name: $type),*) -> $result;
            }
            // SAFETY: the caller keeps the rules of `GlobalAlloc`.
            unsafe { if $is_ours { $ours } else {
                    allocation::limit($asked);
                    real($($name),*)
                } }
        }
    };
}

wrap!("12___rust_alloc": fn on_alloc(size: usize, align: usize) -> *mut u8, asks size, if side::is_engine() => allocate(size, align, false));
wrap!("19___rust_alloc_zeroed": fn on_zeroed(size: usize, align: usize) -> *mut u8, asks size, if side::is_engine() => allocate(size, align, true));
wrap!("14___rust_dealloc": fn on_free(block: *mut u8, size: usize, align: usize) -> (), asks 0, if is_ours(block) => give_back(block, size, align));
wrap!("14___rust_realloc": fn on_resize(block: *mut u8, size: usize, align: usize, new_size: usize) -> *mut u8, asks new_size, if is_ours(block) => resize(block, size, align, new_size));

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::rng::Rng;

    #[test]
    fn blocks_are_aligned_apart_known_as_ours_and_keep_their_bytes() {
        let (mut rng, mut live) = (Rng::new(1), Vec::<(*mut u8, usize, usize, u8)>::new());
        for round in 0..4000 {
            let bits = if rng.one_in(200) { 24 } else { 1 + rng.below(14) };
            let (size, align, mark) = (1 + rng.below(1 << bits), 1 << rng.skewed(14), round as u8);
            // SAFETY: each block is used within its size, and given back once.
            unsafe {
                let has = |block, size, byte| {
                    std::slice::from_raw_parts::<u8>(block, size)
                        .iter()
                        .step_by(7)
                        .all(|&it| it == byte)
                };
                let mut new = (allocate(size, align, true), size, align, mark);
                assert!(has(new.0, size, 0));
                if live.len() > 60 {
                    let (old, old_size, old_align, old_mark) = live.swap_remove(rng.below(60));
                    assert!(has(old, old_size, old_mark));
                    give_back(new.0, size, align);
                    new = (resize(old, old_size, old_align, size), size, old_align, mark);
                    assert!(has(new.0, size.min(old_size), old_mark));
                }
                assert!(is_ours(new.0) && (new.0 as usize).is_multiple_of(new.2));
                new.0.write_bytes(mark, size);
                live.push(new);
            }
        }
        assert!(!is_ours(Box::into_raw(Box::new(0))));
    }
}
