//! Finds what blocks a search: the tests that its inputs reach and never pass. See `docs/coverage.md`.
//!
//! It reads the binary that the search runs, so a search can name a blocker with no second build.

mod code;
mod ranking;
mod remedy;
mod tally;

pub use code::Code;
pub use ranking::{find, Blocker};
pub use remedy::Remedy;
pub use tally::{Comparison, Sides};

/// Blockers are a hint, so trouble in finding them stops nothing.
pub fn warn_of(error: &anyhow::Error) {
    if !crate::base::interrupt::has_happened() {
        crate::base::log::warning(&format!("cannot tell what blocks the search: {error:#}"));
    }
}
