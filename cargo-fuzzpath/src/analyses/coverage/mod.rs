//! Which lines of the user's crates a set of inputs runs.

mod files;
mod lines;
mod measurement;
mod merged;
mod owners;
mod profile;

pub use files::{File, Function, Share};
pub use merged::{of_all, of_one, Merged};
