//! The start of the program. The supervisor takes over before the binary's static constructors, and
//! each worker runs those for itself. So their threads and exit handlers are the worker's own.

use super::ffi::{c_char, c_int};

/// What glibc calls before `main`, with the arguments and the environment.
pub type Constructor = extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char);

/// Makes a function a static constructor. Those of `std`, of the sanitizers and of the coverage
/// counters come before it, and a priority that C allows its users comes after.
macro_rules! first_constructor {
    ($name:ident = $function:expr) => {
        #[cfg_attr(not(test), used, link_section = ".init_array.00100")]
        static $name: $crate::sys::platform::Constructor = $function;
    };
}
pub(crate) use first_constructor;

/// Calls the constructors that follow this one.
///
/// # Safety
///
/// It must be the static of [`first_constructor`], and the arguments those that it was called with.
pub unsafe fn run_constructors_after(own: *const Constructor, argc: c_int, argv: *mut *mut c_char) {
    extern "C" {
        static __init_array_end: u8;
        static environ: *mut *mut c_char;
    }
    // The table is not one Rust value, so its pointers are made from addresses.
    for entry in (own as usize..&raw const __init_array_end as usize)
        .step_by(size_of::<Constructor>())
        .skip(1)
    {
        // SAFETY: the linker has put a constructor at each.
        unsafe { (entry as *const Constructor).read_volatile()(argc, argv, environ) };
    }
}
