//! The commands. Each finds the project, does its job and says how that went.

pub mod cmin;
pub mod create;
pub mod explain;
pub mod inspect;
pub mod run;
pub mod setup;
pub mod tmin;
