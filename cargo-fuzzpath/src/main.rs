//! `cargo fuzzpath`: finds the fuzz project, builds its targets, runs them and reports.
//!
//! The modules are layers, and each uses only those to its left:
//! `base ← project ← compile ← launch ← analyses ← report ← commands`.

#![forbid(unsafe_code)]

mod analyses;
mod base;
mod commands;
mod compile;
mod launch;
mod project;
mod report;

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(commands::dispatch() as u8)
}
