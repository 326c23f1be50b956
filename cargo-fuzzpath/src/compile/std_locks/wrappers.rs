//! Not part of this crate: it is compiled into targets that have ThreadSanitizer, with one line
//! added for each function of `std` to wrap.

#![no_std]

use core::mem::transmute;

extern "C" {
    fn __tsan_acquire(address: usize);
    fn __tsan_release(address: usize);
    fn __real___tsan_atomic64_fetch_sub(address: usize, value: u64, order: u32) -> u64;
}

/// These functions take only integers and pointers, and no more than five.
type Arguments = [usize; 5];
type Real = unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize) -> usize;

macro_rules! wrap {
    ($symbol:literal, $how:ident) => {
        const _: () = {
            extern "C-unwind" {
                #[link_name = concat!("__real_", $symbol)]
                fn real(a: usize, b: usize, c: usize, d: usize, e: usize) -> usize;
            }
            #[export_name = concat!("__wrap_", $symbol)]
            unsafe extern "C-unwind" fn wrapper(
                a: usize,
                b: usize,
                c: usize,
                d: usize,
                e: usize,
            ) -> usize {
                $how(real, [a, b, c, d, e])
            }
        };
    };
}

/// Waits for the lock that is its first argument.
unsafe fn lock(real: Real, [lock, b, c, d, e]: Arguments) -> usize {
    let result = real(lock, b, c, d, e);
    __tsan_acquire(lock);
    result
}

/// Lets go of the mutex that is its second argument, and takes it again.
unsafe fn condition(real: Real, [a, mutex, c, d, e]: Arguments) -> usize {
    __tsan_release(mutex);
    let result = real(a, mutex, c, d, e);
    __tsan_acquire(mutex);
    result
}

unsafe fn barrier(real: Real, arguments: Arguments) -> usize {
    __tsan_release(arguments[0]);
    lock(real, arguments)
}

/// The count of a scope's threads is one of its first two words.
unsafe fn scope_end(real: Real, [scope, b, c, d, e]: Arguments) -> usize {
    __tsan_release(scope);
    __tsan_release(scope + 8);
    real(scope, b, c, d, e)
}

/// The release must come before `std` marks the work as done, so it goes inside the closure.
unsafe fn once(real: Real, [once, b, data, table, e]: Arguments) -> usize {
    let work: &mut dyn FnMut(usize) = transmute([data, table]);
    let work: &mut dyn FnMut(usize) = &mut |state| {
        work(state);
        __tsan_release(once);
    };
    let [data, table]: [usize; 2] = transmute(work);
    lock(real, [once, b, data, table, e])
}

/// The last owner of an `Arc` acquires with a fence, which the sanitizer does not understand.
#[no_mangle]
unsafe extern "C" fn __wrap___tsan_atomic64_fetch_sub(
    address: usize,
    value: u64,
    order: u32,
) -> u64 {
    const RELEASE: u32 = 3;
    const ACQUIRE_AND_RELEASE: u32 = 4;
    let order = if order == RELEASE { ACQUIRE_AND_RELEASE } else { order };
    __real___tsan_atomic64_fetch_sub(address, value, order)
}
