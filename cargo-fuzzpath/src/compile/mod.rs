//! Builds targets with coverage, linked to our runtime.

mod binary;
mod build;
mod cargo;
mod exclusion;
mod flags;
mod foreign;
mod linkage;
mod options;
mod runtime;
mod std_locks;
mod toolchain;
mod vendored;

pub use binary::Binary;
pub use build::{build, Built};
pub use exclusion::stand_in_for_compiler;
pub use options::{BuildOptions, Purpose};
