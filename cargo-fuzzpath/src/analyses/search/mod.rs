//! Fuzzes targets, and sorts out what they find.

mod announcer;
mod fuzz;
mod news;
pub mod plateau;
mod summary;
mod triage;
mod turns;

pub use fuzz::fuzz;
pub use news::News;
pub use summary::{Met, Summary};
pub use turns::{take_turns, Participant};
