//! What every layer uses. It knows nothing of projects or targets.
//!
//! Any layer may tell of its progress on standard error, through `log` and `StatusLine`. Results
//! are printed only by `report`.

pub mod atomic;
pub mod disk;
mod errand;
pub mod interrupt;
pub mod lines;
pub mod log;
mod outcome;
mod shared;
pub mod spelling;
mod status_line;
pub mod steps;
pub mod sys;
pub mod text;
pub mod units;
pub mod value;

pub use errand::Errand;
pub use outcome::Outcome;
pub use shared::Shared;
pub use status_line::StatusLine;
