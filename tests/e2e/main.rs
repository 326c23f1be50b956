//! Tests through the real command, on real projects.

mod campaign;
mod classic;
mod cmin;
mod completions;
mod coverage;
mod deaths;
mod errors;
mod explain;
mod export;
mod files;
mod harness;
mod inspect;
mod json;
mod manual;
mod minimize;
mod protocol;
mod readme;
mod replay;
mod sanitizers;
mod scaffold;
mod search;
mod settings;
mod signals;
mod stateful;
mod support;
