//! The edge: all `unsafe` code, and the target's side of the C interface. Only [`platform`] knows
//! the architecture or the operating system.

pub mod allocation;
mod arena;
pub mod branches;
pub mod breakpoints;
pub mod capture;
pub mod census;
pub mod counters;
pub mod death;
pub mod extension;
#[allow(dead_code, reason = "the harness uses the rest")]
pub mod interface;
pub mod journal;
pub mod last_words;
pub mod modules;
mod panics;
pub mod platform;
pub mod recording;
pub mod recovery;
pub mod sanitizer;
pub mod shared;
mod side;
pub mod slot;
pub mod stack;
pub mod statics;
mod strings;
pub mod symbols;
pub mod target;
pub mod trace;
pub mod watch;

/// To be called first, by this static constructor and with its arguments.
pub fn start(
    own: &'static platform::Constructor,
    argc: std::ffi::c_int,
    argv: *mut *mut std::ffi::c_char,
) {
    side::set_engine(true);
    target::remember_start(own, argc, argv);
    sanitizer::overlook_leaks();
    modules::close_the_list();
}
