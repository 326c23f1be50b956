//! The part of cargo-fuzzpath that is linked into a fuzz target, in libFuzzer's place.
//!
//! It supplies `main`. That process supervises: the target's code only ever runs in forks of it,
//! so every way for the target to die is seen from outside. See `docs/architecture.md`.

#![deny(unsafe_code)]

// The layers. Each uses only those above it.
#[allow(dead_code, reason = "the subcommand uses the rest")]
mod common;

mod base;

#[allow(unsafe_code)]
mod sys;

mod process;

mod input;

mod executor;

mod host;

mod feedback;

mod search;

mod shrink;

mod modes;

/// The C `main` of every fuzz binary.
#[allow(unsafe_code)]
#[cfg_attr(not(test), export_name = "main")]
pub extern "C" fn entry(
    argc: std::ffi::c_int,
    argv: *mut *mut std::ffi::c_char,
) -> std::ffi::c_int {
    sys::start(argc, argv);
    sys::platform::process::exit_now(modes::main())
}
