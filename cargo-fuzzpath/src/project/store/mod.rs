//! What is stored beside a target's inputs. Later releases must open all of it.

pub mod artifacts;
pub mod build;
pub mod counts;
pub mod growers;
pub mod marks;
pub mod needs;
pub mod originals;
pub mod regressions;
pub mod sightings;
pub mod values;
