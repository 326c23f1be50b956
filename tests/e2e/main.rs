//! Tests through the real command, on real projects.

mod classic;
mod deaths;
mod errors;
mod harness;
mod inspect;
mod minimize;
mod readme;
mod scaffold;
mod search;
mod signals;
mod support;
