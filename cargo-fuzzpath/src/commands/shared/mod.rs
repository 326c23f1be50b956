//! What several commands share.

mod command;
pub mod destination;
mod input;
pub mod usage;

pub use command::Command;
pub use input::OneInput;
