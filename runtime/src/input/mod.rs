//! What inputs are made of, and how they are changed. Nothing here runs one.

pub mod ascii;
pub mod bytes;
pub mod corpus;
pub mod dictionary;
pub mod edit;
pub mod field;
pub mod layout;
pub mod pump;
pub mod resize;
pub mod steps;
pub mod technique;
pub mod trim;
