//! What is learnt by reading the text of sources.

pub mod placeholder;
pub mod unsafe_code;
