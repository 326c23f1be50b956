//! Which lines of the user's crates a set of inputs runs.

mod changed;
mod files;
mod lines;
mod measurement;
mod merged;
mod owners;
mod profile;
mod stacks;

pub use changed::{with_failures, Reach};
pub use files::{File, Function, Share};
pub use merged::{of, Merged};
