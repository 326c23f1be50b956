//! Hunts for a crate's bugs: writes its targets, shares time among them, and judges what they find.

mod comparison;
mod coordinator;
mod finding;
mod ledger;
mod news;
mod preconditions;
mod presentation;
mod quarry;

mod runners;
mod schedule;
mod searchers;
mod seeding;
mod triage;
mod verdict;
mod witnesses;
mod writing;

pub use comparison::{compare, Comparison, Difference};
pub use coordinator::hunt;
pub use finding::Finding;
pub use news::{News, Summary};
pub use preconditions::Preconditions;
pub use quarry::Quarry;
pub use searchers::Effort;
pub use writing::NothingToCall;
