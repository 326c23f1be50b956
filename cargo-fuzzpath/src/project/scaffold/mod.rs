//! Writes new projects, targets and tests from the templates.

pub mod cargo_test;
pub mod copies;
pub mod crates;
pub mod draft;
pub mod git;
pub mod harness;
pub mod hunted;
mod migration;
mod skeleton;

pub use skeleton::{add_target, check_name, create_project, write_target};
