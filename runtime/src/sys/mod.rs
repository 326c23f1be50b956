//! The edge: all `unsafe` code, and the target's side of the C interface. Only [`platform`] knows
//! the architecture or the operating system.

pub mod allocation;
pub mod branches;
pub mod capture;
pub mod counters;
mod death;
pub mod interface;
pub mod journal;
pub mod last_words;
pub mod platform;
pub mod recording;
pub mod sanitizer;
pub mod shared;
pub mod slot;
pub mod statics;
pub mod symbols;
pub mod target;
pub mod trace;

/// To be called first, with the arguments of the C `main`.
pub fn start(argc: std::ffi::c_int, argv: *mut *mut std::ffi::c_char) {
    target::remember_arguments(argc, argv);
    sanitizer::overlook_leaks();
}
