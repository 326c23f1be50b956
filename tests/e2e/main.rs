//! Tests through the real command, on real projects.

mod deaths;
mod minimize;
mod support;
