//! Fuzzes targets, and sorts out what they find.

mod announcer;
mod fuzz;
mod news;
mod participant;
pub mod plateau;
mod samples;
mod shelf;
mod summary;
mod triage;
mod turns;

pub use fuzz::{fuzz, Manner};
pub use news::News;
pub use participant::{Participant, Turn};
pub use samples::Samples;
pub use summary::{Met, Summary};
pub use turns::{take_aimed_turns, take_turns};
