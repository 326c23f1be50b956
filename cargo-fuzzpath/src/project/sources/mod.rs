//! What is learnt by reading the text of sources.

mod cfg;
pub mod flow;
mod items;
pub mod placeholder;
pub mod unsafe_code;
