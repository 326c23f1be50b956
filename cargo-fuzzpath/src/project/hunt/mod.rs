//! Writes targets from an API: those of `hunt`, and the plain one of `init` and `add`.
//!
//! `plan` decides on the calls, which `functions`, `data`, `laws` and `round_trips` write. `layout` keeps
//! those that can be made and sorts them into targets, `source` spells them, and `program` stores them.

mod body;
mod call;
mod check;
pub mod choices;
pub mod comparison;
mod data;
mod functions;
mod laws;
mod layout;
pub mod parsers;
mod plain;
mod plan;
mod program;
#[path = "../../../embedded/harness/hunt/protocol.rs"]
pub mod protocol;
mod results;
mod round_trips;
pub mod samples;
mod scope;
mod signature;
mod source;
mod spelling;
mod subject;
mod supply;

pub use check::Check;
pub use functions::is_said_to_panic;
pub use layout::{Dropped, Entry, Layout, Style};
pub use plain::{candidates, Candidate};
pub use plan::Plan;
pub use program::Program;

pub use source::apart;
