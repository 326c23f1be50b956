//! Temporal fault localization: keeps an input up to each moment, draws random futures, and
//! measures how often the failure returns. See `docs/minimizing.md`.

mod curve;
mod divergence;
mod explanation;
#[path = "../../../embedded/harness/format.rs"]
#[allow(dead_code, reason = "the harness uses the rest")]
mod format;
mod history;
mod nearest;
mod oracle;
mod sampling;
mod statistics;
#[cfg(test)]
mod tests;
mod trials;

pub use curve::{Curve, Point};
pub use explanation::{explain, Explanation};
pub use history::History;
pub use statistics::Rate;
