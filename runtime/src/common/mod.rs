//! What the runtime and the subcommand have in common. Both compile this folder, so it uses nothing
//! but `std` and itself.

pub mod atomic;
pub mod branch;
pub mod escape;
pub mod events;
pub mod exit;
pub mod failure;
pub mod flags;
mod frame;
pub mod history;
pub mod oracle;
pub mod repeats;
pub mod scaling;
pub mod texts;
pub mod timeline;
pub mod wire;
