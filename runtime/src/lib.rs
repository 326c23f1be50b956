//! The part of cargo-fuzzpath that is linked into a fuzz target, in libFuzzer's place.
//!
//! It supplies `main`. That process supervises: the target's code only ever runs in forks of it,
//! so every way for the target to die is seen from outside. See `docs/architecture.md`.

#![deny(unsafe_code)]

mod cage;
mod channel;
mod decode;
mod engine;
mod events;
mod failure;
mod fork_server;
mod hash;
mod inputs;
mod json;
mod modes;
mod options;

mod protocol;
mod replay;
mod sanitizer_report;
mod sha1;
mod shrink;
mod sorted;
mod stats;
#[allow(unsafe_code)]
mod sys;
mod timeline;
mod watch;

use events::Event;
use options::{Mode, Options};

pub use sys::entry;

/// Why a job could not be done: the cause, then the next step.
type Error = String;
type Result<T> = std::result::Result<T, Error>;

/// Exit codes. Those of failures are libFuzzer's.
mod exit {
    pub const OK: i32 = 0;
    pub const ERROR: i32 = 2;
    pub const TIMEOUT: i32 = 70;
    pub const OUT_OF_MEMORY: i32 = 71;
    pub const INTERRUPTED: i32 = 72;
    pub const CRASH: i32 = 77;
}

fn main() -> i32 {
    sys::process::become_supervisor();
    events::connect();
    dispatch().unwrap_or_else(|message| {
        Event::Error(&message).send();
        exit::ERROR
    })
}

fn dispatch() -> Result<i32> {
    let options = Options::parse(std::env::args_os().skip(1))?;
    for warning in &options.warnings {
        Event::Warning(warning).send();
    }
    options.protocol.provide(options.paths.first().map(AsRef::as_ref));
    sys::process::hide_streams(options.protocol.close_fd_mask);
    std::hint::black_box(protocol::MARKS);
    timeline::versions::check(&options.paths)?;
    let code = match options.mode()? {
        Mode::Help => {
            eprint!("{}", options::HELP);
            Ok(exit::OK)
        }
        Mode::Fuzz if options.parallel.has_separate_jobs() => modes::jobs::run(&options),
        Mode::Fuzz => modes::fuzz::run(&options),
        Mode::Reproduce => modes::reproduce::run(&options),
        Mode::Minimize => modes::minimize::run(&options),
        Mode::ReplayAll(grouping) => modes::replay_all::run(&options, grouping),
        Mode::Decode => modes::inspect::value(&options),
        Mode::Path => modes::inspect::path(&options),
        Mode::Oracle(descriptor) => modes::oracle::run(&options, descriptor),
        Mode::Merge => modes::merge::merge(&options),
        Mode::Cull => modes::merge::cull(&options),
        Mode::Words => modes::words::run(&options),
    }?;
    Ok(options.protocol.exit_code(code))
}
