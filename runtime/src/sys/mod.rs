//! The edge: all `unsafe` code, and all that is specific to x86-64 Linux with glibc.

pub mod allocation;
pub mod branches;
pub mod capture;
pub mod counters;
pub mod death;
mod ffi;
pub mod files;
pub mod heap;
pub mod image;
pub mod journal;
pub mod process;
mod randomness;
mod sanitizer;
pub mod shared;
pub mod slot;
pub mod symbols;
pub mod tape;
pub mod target;
mod threads;
pub mod trace;

/// The C `main` of every fuzz binary.
#[cfg_attr(not(test), export_name = "main")]
pub extern "C" fn entry(
    argc: std::ffi::c_int,
    argv: *mut *mut std::ffi::c_char,
) -> std::ffi::c_int {
    target::remember_arguments(argc, argv);
    sanitizer::overlook_leaks();
    process::exit_now(crate::main())
}
