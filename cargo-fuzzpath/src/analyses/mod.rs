//! The work that is done by running a target. Each gives data, or tells a listener as it goes, and
//! prints no result.

pub mod approach;
pub mod blockers;
pub mod coverage;
pub mod cull;
pub mod explain;
pub mod export;
pub mod guard;
pub mod hunt;
pub mod inputs;
pub mod inspect;
pub mod inventory;
pub mod keep;
pub mod minimize;
pub mod replay;
pub mod reproduction;
pub mod search;
pub mod second_opinion;
pub mod standing;
pub mod transcript;
