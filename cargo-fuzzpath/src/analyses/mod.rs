//! What is learnt by running a target.

pub mod inspect;
pub mod minimize;
