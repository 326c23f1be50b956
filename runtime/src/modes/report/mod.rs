//! Sends events on their way. Which way that is changes nothing but how they look.

mod crash;
mod log;

use crate::common::events::{Event, Status};
use crate::common::{exit, flags, wire};
use crate::sys::platform::{self, process};
use std::fs::File;
use std::io::Write;

/// Where events go.
pub enum Reporter {
    /// To the subcommand.
    Pipe(File),
    /// To standard error, as libFuzzer's log would be with this value of `-fork`.
    Log { forks: usize },
}

impl Reporter {
    /// Takes up the subcommand's pipe, if there is one.
    pub fn connect() -> Self {
        let descriptor = std::env::var(flags::EVENTS_VARIABLE).ok().and_then(|it| it.parse().ok());
        std::env::remove_var(flags::EVENTS_VARIABLE);
        let Some(mut pipe) = descriptor.and_then(platform::adopt::<File>) else {
            return Self::Log { forks: 0 };
        };
        process::end_with_parent();
        // The subcommand may have been killed before that call.
        if pipe.write_all(&wire::framed(&[])).is_err() {
            process::exit_now(exit::INTERRUPTED);
        }
        Self::Pipe(pipe)
    }

    pub fn with_forks(self, forks: usize) -> Self {
        match self {
            Self::Log { .. } => Self::Log { forks },
            pipe => pipe,
        }
    }

    /// Errors in writing are dropped: with nobody listening, the work and its files still matter.
    pub fn send(&self, event: &Event) {
        let _ = match self {
            Self::Pipe(pipe) => { pipe }.write_all(&wire::framed(&wire::encode(event))),
            Self::Log { forks } => {
                std::io::stderr().write_all(log::lines(event, *forks).as_bytes())
            }
        };
    }

    pub fn error(&self, message: String) {
        self.send(&Event::Error { message });
    }

    pub fn warn(&self, message: &str) {
        self.send(&Event::Warning { message: message.into() });
    }

    /// Says why the work is taking longer.
    pub fn note(&self, message: &str) {
        self.send(&Event::Note { message: message.into() });
    }
}

/// The `stat::` lines of `-print_final_stats`, which always go to standard error.
pub fn print_final_stats(status: &Status) {
    let _ = std::io::stderr().write_all(log::final_stats(status).as_bytes());
}
