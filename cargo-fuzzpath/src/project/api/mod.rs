//! Reads a crate's public API, and writes calls that feed a fuzzer's input to it.
//!
//! Nothing is compiled, so whatever cannot be known from the source, such as a `cfg` that a build
//! script sets or an item that a macro writes, is left out rather than guessed.

mod arguments;
mod attributes;
mod call;
mod candidates;
mod consume;
mod feed;
mod items;
mod library;
mod names;
mod rank;
mod reach;
mod resolved;
mod shape;
mod words;

pub use candidates::{candidates, Candidate};
pub use feed::InputType;
pub use library::Library;
