//! `cargo fuzzpath`: finds the fuzz project, builds its targets, runs them and reports.
//!
//! The modules are layers, and each uses only those to its left:
//! `common ← base ← project ← compile ← launch ← analyses ← report ← commands`.

#![forbid(unsafe_code)]

mod analyses;
mod base;
mod commands;
#[allow(dead_code, reason = "the runtime uses the rest")]
#[path = "../embedded/runtime/common/mod.rs"]
mod common;
mod compile;
mod launch;
mod project;
mod report;

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(commands::dispatch() as u8)
}
