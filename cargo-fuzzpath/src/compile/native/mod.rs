//! Coverage of the C and C++ that build scripts compile.

mod compilers;
mod libraries;

pub use compilers::arrange;
pub use libraries::{libraries, Library};
