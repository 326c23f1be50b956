//! `cargo fuzzpath`: finds the fuzz project, builds its targets, runs them and reports.
//!
//! The modules are layers, and each uses only those to its left:
//! `common ← base ← project ← compile ← launch ← analyses ← report ← commands`.

#![forbid(unsafe_code)]

#[cfg(supported)]
mod analyses;
#[cfg(supported)]
mod base;
#[cfg(supported)]
mod commands;
#[cfg(supported)]
#[allow(dead_code, reason = "the runtime uses the rest")]
#[path = "../embedded/runtime/common/mod.rs"]
mod common;
#[cfg(supported)]
mod compile;
#[cfg(supported)]
mod launch;
#[cfg(supported)]
mod project;
#[cfg(supported)]
mod report;

use std::process::ExitCode;

#[cfg(supported)]
fn main() -> ExitCode {
    use base::Outcome;
    use report::Output;

    let mut outcome = commands::dispatch();
    if let Err(error) = Output::finish() {
        Output::Text.error(&error);
        if outcome != Outcome::Interrupted {
            outcome = Outcome::CouldNotDoTheJob;
        }
    }
    ExitCode::from(outcome as u8)
}

/// Every command gives the exit code of a job that could not be done.
#[cfg(not(supported))]
fn main() -> ExitCode {
    eprintln!(
        "error: cargo-fuzzpath does not run on {}, only on {}\n\
         Use a Linux container, or WSL on Windows. With Docker, run this in your crate's folder:\n\n    \
         docker run --rm -it -v .:/crate -w /crate rust\n\n\
         Install cargo-fuzzpath in that shell, and run your command there.",
        env!("FUZZPATH_OWN_PLATFORM"),
        env!("FUZZPATH_PLATFORMS")
    );
    ExitCode::from(2)
}
