//! Replaces the parts of libc through which a target can see the engine that it is linked with.
//!
//! A target's branches see the order and the distance of its allocations, which on a shared heap
//! depend on the engine's. Its comparisons see the size of `memcmp`'s result, which in glibc depends
//! on where in a page the operands lie.
//!
//! The benchmark links this as one object, with `--wrap=LLVMFuzzerTestOneInput`. It is for targets
//! with one thread.

#![no_std]
// Or the optimizer would turn these functions into calls of themselves.
#![no_builtins]

use core::ptr::null_mut;

const HEAP_BYTES: usize = 1 << 28;
/// Each block starts with the logarithm of its size, in a head that keeps the rest aligned.
const HEAD: usize = 16;

#[repr(align(4096))]
struct Heap([u8; HEAP_BYTES]);

static mut HEAP: Heap = Heap([0; HEAP_BYTES]);
static mut USED: usize = 0;
/// For each size, the last block that was freed. Each holds the address of the one before.
static mut FREED: [*mut u8; 64] = [null_mut(); 64];
static mut IS_IN_TARGET: bool = false;

extern "C" {
    fn __real_LLVMFuzzerTestOneInput(data: *const u8, len: usize) -> i32;
    fn __libc_malloc(size: usize) -> *mut u8;
    fn __libc_calloc(count: usize, size: usize) -> *mut u8;
    fn __libc_realloc(old: *mut u8, size: usize) -> *mut u8;
    fn __libc_free(old: *mut u8);
}

#[no_mangle]
unsafe extern "C" fn __wrap_LLVMFuzzerTestOneInput(data: *const u8, len: usize) -> i32 {
    IS_IN_TARGET = true;
    let code = __real_LLVMFuzzerTestOneInput(data, len);
    IS_IN_TARGET = false;
    code
}

fn is_ours(memory: *mut u8) -> bool {
    (memory as usize).wrapping_sub(&raw const HEAP as usize) < HEAP_BYTES
}

unsafe fn freed(class: u8) -> *mut *mut u8 {
    (&raw mut FREED).cast::<*mut u8>().add(class.into())
}

#[no_mangle]
unsafe extern "C" fn malloc(size: usize) -> *mut u8 {
    if !IS_IN_TARGET || size >= HEAP_BYTES / 16 {
        return __libc_malloc(size);
    }
    let class = (size + 2 * HEAD).next_power_of_two().trailing_zeros() as u8;
    let memory = *freed(class);
    if !memory.is_null() {
        *freed(class) = *memory.cast();
        return memory;
    }
    if USED + (1 << class) > HEAP_BYTES {
        return __libc_malloc(size);
    }
    let block = (&raw mut HEAP.0).cast::<u8>().add(USED);
    USED += 1 << class;
    *block = class;
    block.add(HEAD)
}

#[no_mangle]
unsafe extern "C" fn free(memory: *mut u8) {
    if !is_ours(memory) {
        return __libc_free(memory);
    }
    let last = freed(*memory.sub(HEAD));
    *memory.cast() = *last;
    *last = memory;
}

#[no_mangle]
unsafe extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let bytes = count.saturating_mul(size);
    if !IS_IN_TARGET || bytes >= HEAP_BYTES / 16 {
        return __libc_calloc(count, size);
    }
    let memory = malloc(bytes);
    if !memory.is_null() {
        memory.write_bytes(0, bytes);
    }
    memory
}

#[no_mangle]
unsafe extern "C" fn realloc(old: *mut u8, size: usize) -> *mut u8 {
    if !is_ours(old) {
        return if old.is_null() { malloc(size) } else { __libc_realloc(old, size) };
    }
    let room = (1 << *old.sub(HEAD)) - HEAD;
    if size <= room {
        return old;
    }
    let new = malloc(size);
    if !new.is_null() {
        new.copy_from_nonoverlapping(old, room);
        free(old);
    }
    new
}

#[no_mangle]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, len: usize) -> i32 {
    let mut differences = (0..len).map(|at| i32::from(*left.add(at)) - i32::from(*right.add(at)));
    differences.find(|&difference| difference != 0).unwrap_or(0)
}
