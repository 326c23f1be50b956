//! An earlier state of the user's repository: how today's sources differ from it, and a copy to build.
//!
//! Git is only ever asked to read. No index, ref or file of the checkout is written.

mod changes;
mod git;
pub mod manifests;
mod tree;

pub use changes::{Changes, Since};
pub use git::Revision;
pub use tree::Tree;
