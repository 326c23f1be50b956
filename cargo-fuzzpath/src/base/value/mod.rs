//! Finds bytes that decode to a value, given its Debug text.
//!
//! The decoder is a black box. What is known of the `arbitrary` crate only chooses what to try, and
//! every result has been seen to decode to the value.

mod attempt;
mod difference;
mod edit;
mod habits;
mod mismatch;
mod solver;
mod steps;
mod tape;
#[cfg(test)]
mod tests;
mod token;
mod tree;

pub use attempt::{Decode, Stopped};
pub use mismatch::Mismatch;
pub use solver::{solve, Unsolved};
