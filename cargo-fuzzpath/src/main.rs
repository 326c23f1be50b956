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

use base::Outcome;
use report::Output;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut outcome = commands::dispatch();
    if let Err(error) = Output::finish() {
        Output::Text.error(&error);
        if outcome != Outcome::Interrupted {
            outcome = Outcome::CouldNotDoTheJob;
        }
    }
    ExitCode::from(outcome as u8)
}
