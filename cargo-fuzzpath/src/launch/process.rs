//! One process of a binary, from its start to its exit status, and the events that it sends meanwhile.

use super::arguments::Flag;
use super::environment;
use crate::base::sys::{self, Socket};
use crate::base::{interrupt, log, Errand, Outcome, StatusLine};
use crate::common::events::Event;
use crate::common::{exit, wire};
use crate::compile::Platform;
use anyhow::{anyhow, bail, Result};
use std::io::{BufReader, PipeReader};
use std::process::{Command, ExitStatus};

/// The error of a search in which no input got as far as the code under test.
#[derive(Debug)]
pub struct Untested(String);

impl std::fmt::Display for Untested {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// What attends to a process.
pub(super) struct Process<'a> {
    /// That of its target.
    pub name: &'a str,
    pub platform: &'a Platform,
    pub status_line: &'a StatusLine,
    pub errand: Option<&'a Errand>,
}

impl Process<'_> {
    /// Runs a command to its end. It inherits a socket, whose number a flag tells it.
    pub fn run(
        &self,
        mut command: Command,
        socket: Option<(&'static str, Socket)>,
        on_event: impl FnMut(Event),
    ) -> Result<Outcome> {
        let (errand, platform) = (self.errand, self.platform);
        let (events, pipe) = std::io::pipe()?;
        let start = move || {
            // With our copies closed once it has started, the other ends see it if it dies.
            let (pipe, socket) = (pipe, socket);
            if let Some((flag, socket)) = &socket {
                command.arg(Flag::new(flag, sys::share_with_children(socket)?).spelt());
            }
            command.envs([environment::events(sys::share_with_children(&pipe)?)]);
            platform.explain(interrupt::start(&mut command))
        };
        let (heard, status) = interrupt::supervise_started(start, |child| {
            errand.inspect(|it| it.set_child(Some(child.id())));
            let heard = self.listen(events, on_event);
            errand.inspect(|it| it.set_child(None));
            heard
        })?;
        self.status_line.clear();
        if !heard? && !interrupt::has_happened() {
            bail!(
                "the binary of `{}` ended before the fuzzer started ({status})\nCheck that it finds its shared libraries, and that no code exits before `main`.{}",
                self.name,
                platform.foreign().map_or(String::new(), |it| format!(" The usual runner is `{}`.", it.emulator()))
            );
        }
        match errand.is_some_and(Errand::is_dismissed) && !interrupt::has_happened() {
            true => Ok(Outcome::Done),
            false => self.outcome(status),
        }
    }

    /// Hands on events until the pipe is closed. Gives the last error that came, or else whether
    /// the runtime spoke at all.
    fn listen(&self, events: PipeReader, mut on_event: impl FnMut(Event)) -> Result<bool> {
        let mut messages = read_ahead(events).peekable();
        let mut heard = Ok(messages.peek().is_some());
        // An empty one only tests the pipe.
        for message in messages.filter(|message| !message.is_empty()) {
            match wire::decode(&message) {
                Some(Event::Error { message }) => heard = Err(anyhow!(message)),
                Some(Event::Untested { message }) => heard = Err(anyhow!(Untested(message))),
                Some(Event::Warning { message }) => self.status_line.warn(&message),
                Some(Event::Lack { message }) => {
                    self.status_line.interject(|| log::warning_once(&message))
                }
                Some(event) => on_event(event),
                None => heard = Err(anyhow!("cannot understand the target's report")),
            }
        }
        heard
    }

    fn outcome(&self, status: ExitStatus) -> Result<Outcome> {
        match status.code() {
            Some(exit::OK) => Ok(Outcome::Done),
            Some(exit::TIMEOUT | exit::OUT_OF_MEMORY | exit::CRASH) => Ok(Outcome::TargetFailed),
            Some(exit::INTERRUPTED) => {
                interrupt::record();
                Ok(Outcome::Interrupted)
            }
            _ => bail!(
                "the binary of `{}` ended unexpectedly ({status})\nCheck that nothing else killed it.",
                self.name
            ),
        }
    }
}

/// The messages from a binary, which must not have to wait while an event is being dealt with.
fn read_ahead(events: PipeReader) -> impl Iterator<Item = Vec<u8>> {
    let (sender, messages) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut events = BufReader::new(events);
        std::iter::from_fn(|| wire::read_frame(&mut events)).try_for_each(|it| sender.send(it))
    });
    messages.into_iter()
}
