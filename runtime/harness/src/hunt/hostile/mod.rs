//! What a safe caller may hand to a crate, and `unsafe` code has to bear.
//!
//! A bug's test gets a copy of each file that it uses, so these need nothing but each other.

mod fragile;
mod fuse;
mod miscounted;
mod overstating;

pub use fragile::Fragile;
pub use fuse::callback;
pub(super) use fuse::{panic_at, FUSE};
pub use miscounted::Miscounted;
pub use overstating::Overstating;
