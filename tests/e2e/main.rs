//! Tests through the real command, on real projects.

mod campaign;
mod classic;
mod cmin;
mod coverage;
mod deaths;
mod errors;
mod explain;
mod export;
mod harness;
mod inspect;
mod minimize;
mod protocol;
mod readme;
mod scaffold;
mod search;
mod signals;
mod stateful;
mod support;
