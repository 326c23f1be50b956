//! What the targets that `cargo fuzzpath hunt` writes are made of.
//!
//! Each type of the fuzzed crate is a [`Subject`], with a list of [`Call`]s. A call draws its arguments,
//! calls the crate, and visits the result, which makes that one's calls in turn:
//!
//! ```
//! use fuzzpath::hunt::*;
//! # pub struct Api;
//! # fn main() {}
//!
//! impl<'h> Subject<'h, Api> for String {
//!     fn calls() -> Vec<Call<'h, Self>> {
//!         vec![
//!             parses("String::from_utf8", |h| {
//!                 input!(h, bytes: Vec<u8>);
//!                 call!(h, let Ok(string) = String::from_utf8(bytes));
//!                 Some(string)
//!             }),
//!             changes("String::split_off", |h, this| {
//!                 draw!(h, at: usize);
//!                 call!(h, let tail = this.split_off(at));
//!                 visit!(h, tail);
//!                 None
//!             }),
//!         ]
//!     }
//! }
//! ```
//!
//! The macros also write down what they do when they are asked to. That is how a failure becomes a
//! test in plain Rust.

mod calls;
#[cfg(feature = "comparison")]
pub mod comparison;
mod draw;
mod drive;
mod hostile;
mod ledger;
mod macros;
mod poll;
mod protocol;
mod run;
mod script;
mod source;

pub use crate::{attempt, call, draw, each, input, visit};
pub use calls::*;
pub use draw::Draw;
pub use hostile::{callback, Fragile, Miscounted, Overstating};
pub use poll::poll;
pub use run::{dispatch, Entry, Hunt};
