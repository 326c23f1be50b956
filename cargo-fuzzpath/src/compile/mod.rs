//! Builds targets with coverage, linked to our runtime.

mod account;
mod binary;
mod build;
pub mod calls;
mod cargo;
mod config;
mod counting;
mod debug_info;
mod flags;
mod folders;
mod foreign;
mod inheritance;
mod ledger;
mod linkage;
mod native;
mod options;
mod plan;
mod private;
mod probe;
mod runner;
mod runtime;
mod safety;
mod scan;
mod std_locks;
mod symbols;
mod toolchain;
mod user_flags;
mod vendored;
mod wrapper;

pub use binary::Binary;
pub use build::{build, build_twin, errors, folder, prepare, settings, Built};
pub use debug_info::{DebugInfo, Place};
pub use options::{BuildOptions, Purpose};
pub use probe::{Probe, Progress};
pub use runner::stand_in_for_runner;
pub use wrapper::stand_in_for_compiler;
