//! Hunts for a crate's bugs: writes its targets, shares time among them, and judges what they find.

mod coordinator;
mod finding;
mod ledger;
mod news;
mod preconditions;
mod presentation;
mod quarry;

mod schedule;
mod searchers;
mod seeding;
mod triage;
mod verdict;
mod witnesses;
mod writing;

pub use coordinator::{hunt, Effort};
pub use finding::Finding;
pub use news::{News, Summary};
pub use preconditions::Preconditions;
pub use quarry::Quarry;
pub use writing::NothingToCall;
