//! Unwinds a stack with no panic, up to a frame that would not let one pass.

use super::ffi::{c_int, c_void};

/// The unwinder's header, with a language that is nobody's.
#[repr(C, align(16))]
struct Exception([usize; 8]);

/// Where to stop, and what to do there.
#[repr(C)]
#[derive(Clone, Copy)]
struct Goal(usize, extern "C" fn() -> !);

type Stop = extern "C" fn(c_int, c_int, u64, *mut Exception, *mut c_void, *const Goal) -> c_int;

extern "C-unwind" {
    fn _Unwind_ForcedUnwind(exception: *mut Exception, stop: Stop, goal: *const Goal) -> c_int;
}
extern "C" {
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
}

/// Drops all that the frames below `function` hold, and then calls `then`.
///
/// # Safety
///
/// Only one thread may do this at a time, and every frame below `function` must allow unwinding.
pub unsafe fn unwind_to(function: usize, then: extern "C" fn() -> !) -> ! {
    // These outlive this frame, which the first destructor overwrites.
    static mut EXCEPTION: Exception = Exception([0; 8]);
    static mut GOAL: Option<Goal> = None;
    extern "C" fn stop(
        _: c_int,
        _: c_int,
        _: u64,
        _: *mut Exception,
        frame: *mut c_void,
        goal: *const Goal,
    ) -> c_int {
        // SAFETY: the unwinder passes a live frame, and the goal that it was given below.
        let (start, Goal(function, then)) = unsafe { (_Unwind_GetRegionStart(frame), *goal) };
        if start == function {
            then();
        }
        0
    }
    // SAFETY: as the caller promises, nothing else uses the statics.
    unsafe {
        let (exception, goal) = (&raw mut EXCEPTION, &raw mut GOAL);
        exception.write(Exception([0; 8]));
        _Unwind_ForcedUnwind(exception, stop, (*goal).insert(Goal(function, then)));
    }
    std::process::abort()
}
