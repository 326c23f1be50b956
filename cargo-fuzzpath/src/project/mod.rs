//! A user's fuzz packages as they lie on disk: their targets, settings, sources and stored files.
//! Nothing here builds or runs a target.

pub mod api;
pub mod cargo;
mod discovery;
pub mod earlier;
pub mod entry_point;
pub mod follow;
pub mod hunt;
mod location;
pub mod manifest;
mod package;
pub mod revision;
pub mod scaffold;
pub mod selection;
pub mod settings;
pub mod sources;
pub mod store;

pub use location::Location;
pub use package::{Project, Target};
