//! Signal stacks, without which a stack overflow cannot be reported. `std` only sets them up in
//! programs that have a Rust `main`.

use super::ffi::*;
use super::memory::Mapping;
use std::mem::ManuallyDrop;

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

/// Gives this thread a signal stack, unless a sanitizer was first. It must outlive its use.
pub fn give_signal_stack() -> Option<Mapping> {
    let mut current = SignalStack::default();
    // SAFETY: this only reads the current setting into a live value.
    unsafe { sigaltstack(std::ptr::null(), &mut current) };
    if current.flags != SS_DISABLE {
        return None;
    }
    let memory = Mapping::private(SIGNAL_STACK_BYTES).ok()?;
    let stack = SignalStack { base: memory.address(), flags: 0, size: SIGNAL_STACK_BYTES };
    // SAFETY: the memory stays mapped for as long as it is the signal stack.
    unsafe { sigaltstack(&stack, std::ptr::null_mut()) };
    Some(memory)
}

extern "C-unwind" fn start_with_signal_stack(boxed: *mut c_void) -> *mut c_void {
    // SAFETY: `__wrap_pthread_create` made this box for this thread alone.
    let (start, argument) = *unsafe { Box::from_raw(boxed.cast::<(Start, *mut c_void)>()) };
    // A thread that is cancelled keeps its signal stack to the end.
    let stack = ManuallyDrop::new(give_signal_stack());
    let result = start(argument);
    if let Some(memory) = ManuallyDrop::into_inner(stack) {
        let off = SignalStack { flags: SS_DISABLE, ..SignalStack::default() };
        // SAFETY: this only changes this thread's signal state.
        unsafe { sigaltstack(&off, std::ptr::null_mut()) };
        drop(memory);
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
    let boxed = Box::into_raw(crate::sys::side::as_engine(|| Box::new((start, argument))));
    // SAFETY: the caller's arguments pass through. If no thread starts, the box is still ours.
    unsafe {
        let error = __real_pthread_create(id, settings, start_with_signal_stack, boxed.cast());
        if error != 0 {
            drop(Box::from_raw(boxed));
        }
        error
    }
}
