//! Decides whether a failure fails a command. One that the user knows of does not, nor one that is not new.

mod baseline;
mod known;
mod sharing;
mod standings;

pub use known::{Entry, Now};
pub use sharing::is_shared;
pub use standings::{Standing, Standings};
