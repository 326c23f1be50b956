//! The part of cargo-fuzzpath that is linked into a fuzz target, in libFuzzer's place.
//!
//! It takes over as the program starts. That process supervises: the target's code only ever runs in forks of it,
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

mod structure;

mod search;

mod shrink;

mod modes;

#[allow(unsafe_code)]
mod entry {
    use std::ffi::{c_char, c_int};

    crate::sys::platform::first_constructor!(ENTRY = supervise);

    extern "C" fn supervise(argc: c_int, argv: *mut *mut c_char, _: *mut *mut c_char) {
        crate::sys::start(&ENTRY, argc, argv);
        crate::sys::platform::process::exit_now(crate::modes::main())
    }

    /// It is never reached. The linker asks for it, and so takes in the constructor.
    #[cfg_attr(not(test), export_name = "main")]
    pub extern "C" fn main() -> c_int {
        std::hint::black_box(&ENTRY);
        crate::common::exit::ERROR
    }
}

pub use entry::main;
