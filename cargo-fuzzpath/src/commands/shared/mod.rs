//! What several commands share.

mod api;
mod command;
pub mod destination;
mod input;
pub mod review;
pub mod stored;
pub mod usage;

pub use api::read_api;
pub use command::Command;
pub use input::OneInput;
