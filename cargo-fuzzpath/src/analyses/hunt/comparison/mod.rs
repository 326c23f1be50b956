//! Hunts for the calls to which two versions of a crate give different results.
//!
//! The searches only collect inputs. Which differences are distinct shows once the corpora are there, since they tell
//! which edges the versions take when they agree.

mod collector;
mod coordinator;
mod difference;
mod sorting;

pub use coordinator::{compare, Comparison};
pub use difference::Difference;
