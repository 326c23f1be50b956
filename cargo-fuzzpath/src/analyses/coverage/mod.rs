//! Which lines of the user's crates a set of inputs runs.

mod files;
mod lines;
mod measurement;
mod owners;
mod profile;

pub use files::{File, Function, Share};
pub use measurement::Measurement;
