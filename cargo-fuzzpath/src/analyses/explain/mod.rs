//! Explains a failing input: the part that is to blame, and the moments at which the failure became likely. See
//! `docs/explaining.md` and `docs/curve.md`.

mod causes;
mod curve;
mod divergence;
mod explanation;
mod faults;
mod history;
mod hunted;
mod nearest;
mod oracle;
mod sampling;
mod statistics;
#[cfg(test)]
mod tests;
mod trials;

pub use causes::{Cause, Diagnosis, Form};
pub use curve::{Curve, Point};
pub use explanation::{explain, in_brief, Explanation};
pub use history::History;
pub use statistics::Rate;
