//! Runs a search together with its twin, which joins it as soon as it is wanted and built.

use super::job::Job;
use super::launcher::Launcher;
use super::twin::{self, Workshop};
use crate::base::sys::Socket;
use crate::base::{interrupt, Outcome};
use crate::common::events::Event;
use crate::project::settings::Sanitizer;
use anyhow::{Context, Result};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// What a search has done about memory errors. Of several searches, the last in this order is the one to tell of.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scrutiny {
    /// The target has no `unsafe` code.
    #[default]
    Needless,
    /// No input has reached its `unsafe` code.
    Unreached,
    /// The user chose another sanitizer, or none.
    Off,
    /// The user chose AddressSanitizer, which saw every run.
    Full,
    /// The twin has run the corpus, and a choice of the other runs.
    Twin,
    /// The search ended before the twin had run all that it was owed.
    Unfinished,
    /// It has `unsafe` code, and runs under an emulator.
    Emulated,
    /// The twin could not be built or run, for this reason.
    Failed(String),
}

/// When a search waits for a twin that is still being built.
#[derive(Clone, Copy, PartialEq)]
pub enum Patience {
    /// Before it passes, and to explain a failure.
    Always,
    ForFailures,
}

/// Runs a [`Job::Search`]. Its twin is ordered from the workshop.
pub fn search<'a>(
    launcher: &Launcher<'a>,
    job: Job,
    (workshop, patience): (&Workshop<'a>, Patience),
    mut on_event: impl FnMut(Event),
) -> Result<(Outcome, Scrutiny)> {
    let (target, options) = (launcher.target(), launcher.invocation().options);
    if !launcher.may_have_twin() {
        let scrutiny = match launcher.invocation().settings.sanitizer {
            Some(Sanitizer::Address) => Scrutiny::Full,
            Some(_) => Scrutiny::Off,
            None if launcher.wants_twin() => Scrutiny::Emulated,
            None => Scrutiny::Needless,
        };
        (scrutiny == Scrutiny::Needless).then(|| twin::remember(target, options, false));
        return Ok((launcher.run(job, on_event)?, scrutiny));
    }
    let ((ours, theirs), is_given_up) = (Socket::pair()?, &AtomicBool::new(false));
    std::thread::scope(|scope| {
        let (mut theirs, mut helper, mut is_cut) = (Some(theirs), None, false);
        let outcome = launcher.run_over(ours, job, |event| {
            match event {
                Event::WantsTwin => {
                    workshop.order(&launcher.twin, target, options);
                    helper = theirs
                        .take()
                        .map(|socket| scope.spawn(move || serve(launcher, socket, is_given_up)));
                }
                Event::AwaitsTwin { .. } if launcher.twin.is_settled() => return,
                Event::AwaitsTwin { for_failure: false } if patience == Patience::ForFailures => {
                    return is_given_up.store(true, Relaxed)
                }
                Event::Done { is_cut_by_failure, .. } => is_cut = is_cut_by_failure,
                _ => {}
            }
            on_event(event)
        });
        is_given_up.store(true, Relaxed);
        twin::remember(target, options, helper.is_some());
        let served =
            helper.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let scrutiny = match served {
            Some(Err(error)) if !interrupt::has_happened() => Scrutiny::Failed(first_line(&error)),
            _ if is_cut || interrupt::has_happened() => Scrutiny::Unfinished,
            Some(Ok(true)) => Scrutiny::Twin,
            Some(_) => Scrutiny::Unfinished,
            None => Scrutiny::Unreached,
        };
        Ok((outcome?, scrutiny))
    })
}

fn first_line(error: &anyhow::Error) -> String {
    format!("{error:#}").lines().next().unwrap_or_default().to_owned()
}

/// Runs the twin until the search ends. Gives false if that came first.
fn serve(launcher: &Launcher, socket: Socket, is_given_up: &AtomicBool) -> Result<bool> {
    while !launcher.twin.is_settled() {
        if is_given_up.load(Relaxed) {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let twin = launcher.sanitized().context("the build with AddressSanitizer failed");
    let served = twin.and_then(|twin| {
        twin.run_over(socket, Job::Serve, |_| {}).context("the sanitized binary failed")
    });
    if let Some(error) = served.as_ref().err().filter(|_| !interrupt::has_happened()) {
        launcher
            .status_line()
            .warn(&format!("{}; the search goes on without it", first_line(error)));
    }
    served.map(|_| true)
}
