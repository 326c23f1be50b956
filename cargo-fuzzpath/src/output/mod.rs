//! The ways out: text, JSON, progress and pages. Whatever came from a user stays text in each.

pub mod html;
pub mod json;
pub mod status;
pub mod stdout;
pub mod table;
