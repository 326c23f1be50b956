//! Hunts for a crate's bugs: writes its targets, shares time among them, and judges what they find.

mod coordinator;
mod finding;
mod ledger;
mod news;
mod presentation;
mod quarry;
mod rendition;
mod reproduction;
mod schedule;
mod searchers;
mod seeding;
mod triage;
mod verdict;
mod writing;

pub use coordinator::{hunt, Effort};
pub use finding::{Check, Finding};
pub use ledger::Ledger;
pub use news::{News, Summary};
pub use quarry::Quarry;
pub use triage::ledger_of_preconditions;
