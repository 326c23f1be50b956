//! What is learnt by reading the text of sources.

mod cfg;
pub mod flow;
mod items;
pub mod lead_up;
pub mod placeholder;
pub mod unsafe_code;
