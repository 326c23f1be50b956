//! Signal stacks, without which a stack overflow cannot be reported. `std` only sets them up in
//! programs that have a Rust `main`.

use super::ffi::*;

const SIGNAL_STACK_BYTES: usize = 256 << 10;

type Start = extern "C-unwind" fn(*mut c_void) -> *mut c_void;

extern "C" {
    fn __real_pthread_create(
        id: *mut c_void,
        settings: *const c_void,
        start: Start,
        argument: *mut c_void,
    ) -> c_int;
}

/// Gives this thread a signal stack and returns its address, unless a sanitizer was first.
pub fn give_signal_stack() -> Option<usize> {
    let mut current = SignalStack::default();
    // SAFETY: this only reads the current setting into a live value.
    unsafe { sigaltstack(std::ptr::null(), &mut current) };
    if current.flags != SS_DISABLE {
        return None;
    }
    let base = map(SIGNAL_STACK_BYTES, MAP_PRIVATE).ok()?;
    let stack = SignalStack { base, flags: 0, size: SIGNAL_STACK_BYTES };
    // SAFETY: the memory stays mapped for as long as it is the signal stack.
    unsafe { sigaltstack(&stack, std::ptr::null_mut()) };
    Some(base)
}

extern "C-unwind" fn start_with_signal_stack(boxed: *mut c_void) -> *mut c_void {
    // SAFETY: `__wrap_pthread_create` made this box for this thread alone.
    let (start, argument) = *unsafe { Box::from_raw(boxed.cast::<(Start, *mut c_void)>()) };
    let stack = give_signal_stack();
    let result = start(argument);
    if let Some(base) = stack {
        let off = SignalStack { flags: SS_DISABLE, ..SignalStack::default() };
        // SAFETY: the stack is switched off before it is unmapped.
        unsafe {
            sigaltstack(&off, std::ptr::null_mut());
            munmap(base, SIGNAL_STACK_BYTES);
        }
    }
    result
}

#[no_mangle]
unsafe extern "C" fn __wrap_pthread_create(
    id: *mut c_void,
    settings: *const c_void,
    start: Start,
    argument: *mut c_void,
) -> c_int {
    let boxed = Box::into_raw(Box::new((start, argument)));
    // SAFETY: the caller's arguments pass through. If no thread starts, the box is still ours.
    unsafe {
        let error = __real_pthread_create(id, settings, start_with_signal_stack, boxed.cast());
        if error != 0 {
            drop(Box::from_raw(boxed));
        }
        error
    }
}
