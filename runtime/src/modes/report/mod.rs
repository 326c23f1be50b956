//! Sends events on their way. Which way that is changes nothing but how they look.

mod crash;
mod log;

use crate::common::events::{Event, Status};
use crate::common::{flags, wire};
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
        let Some(pipe) = descriptor.and_then(platform::adopt::<File>) else {
            return Self::Log { forks: 0 };
        };
        process::end_with_parent();
        post(&pipe, &[]);
        Self::Pipe(pipe)
    }

    pub fn with_forks(self, forks: usize) -> Self {
        match self {
            Self::Log { .. } => Self::Log { forks },
            pipe => pipe,
        }
    }

    /// A log that nobody reads is dropped, since the work and its files still matter.
    pub fn send(&self, event: &Event) {
        match self {
            Self::Pipe(pipe) => post(pipe, &wire::encode(event)),
            Self::Log { forks } => {
                _ = std::io::stderr().write_all(log::lines(event, *forks).as_bytes())
            }
        }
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

/// The subcommand may have been killed too early for the kernel to tell us. Its last thread keeps the pipe open a little longer.
fn post(mut pipe: &File, message: &[u8]) {
    if pipe
        .write_all(&wire::framed(message))
        .is_err_and(|it| it.kind() == std::io::ErrorKind::BrokenPipe)
    {
        process::follow_parent();
    }
}

/// The `stat::` lines of `-print_final_stats`, which always go to standard error.
pub fn print_final_stats(status: &Status) {
    let _ = std::io::stderr().write_all(log::final_stats(status).as_bytes());
}
