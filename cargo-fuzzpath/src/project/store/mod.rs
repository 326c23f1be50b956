//! What is stored beside a target's inputs. Later releases must open all of it.

pub mod counts;
pub mod originals;
pub mod regressions;
pub mod values;
