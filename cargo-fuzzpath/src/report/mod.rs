//! Renders results as text, JSON and pages. What came from a user or a target stays text.

mod blocker;
mod cause;
pub mod census;
pub mod changes;
pub mod comparison;
pub mod completions;
pub mod coverage;
pub mod cull;
pub mod explanation;
pub mod failure;
pub mod github;
pub mod harness;
mod html;
pub mod hunt;
pub mod input;
pub mod inventory;
mod json;
pub mod kept;
pub mod minimized;
mod output;
pub mod path;
mod place;
pub mod replay;
mod scrutiny;
pub mod search;
mod table;
pub mod targets;
mod timeline;

pub use output::Output;
