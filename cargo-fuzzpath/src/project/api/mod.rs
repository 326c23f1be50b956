//! A crate's public API, read from rustdoc's JSON, and what follows from it about types.

mod document;
mod facts;
pub mod hostile;
mod library;
mod model;
mod names;
mod read;
mod solve;
pub mod standard;
mod ty;
pub mod words;

pub use document::Document;
pub use library::Library;
pub use model::{Api, Form, Function};
pub use names::reexported_crates;
pub use read::read;
pub use solve::Solver;
pub use ty::{Bindings, Ty};

/// The crates that calls may need besides the library, each at its version 1.
pub const HELPERS: [&str; 2] = ["serde_json", "typenum"];
