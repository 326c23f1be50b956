//! The commands. Each finds the project, does its job and says how that went.

pub mod build;
pub mod check;
pub mod cmin;
pub mod completions;
pub mod coverage;
pub mod create;
mod destination;
pub mod explain;
pub mod inspect;
pub mod keep;
pub mod list;
pub mod refresh;
pub mod run;
pub mod test;
pub mod tmin;
