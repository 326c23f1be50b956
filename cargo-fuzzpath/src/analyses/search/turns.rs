//! Shares a budget among several targets, which take turns.

use super::summary::Summary;
use crate::base::interrupt;
use crate::common::escape::harmless;
use crate::launch::{Budget, Launcher};
use crate::project::Target;
use anyhow::Result;
use std::time::{Duration, Instant};

/// Time that is left over is handed out again if that gives each target this much.
const SHORTEST_TURN: Duration = Duration::from_secs(1);

/// Searches on one target, within a budget.
type Turn<'t, 'a> = &'t dyn Fn(&Launcher<'a>, Budget) -> Result<Summary>;

/// A target, and how it has fared.
pub struct Participant<'a> {
    pub target: Target<'a>,
    /// That of all its turns.
    pub summary: Option<Summary>,
    /// The first line of the error that put it out.
    pub error: Option<String>,
    /// It has one for as long as more time would be of use.
    launcher: Option<Launcher<'a>>,
}

impl<'a> Participant<'a> {
    /// A target, with what came of building it.
    pub fn new(target: Target<'a>, built: Result<Launcher<'a>>) -> Self {
        let error = built.as_ref().err().and_then(first_line);
        Self { target, summary: None, error, launcher: built.ok() }
    }

    /// What starts it, unless it could not be built.
    pub fn launcher(&self) -> Option<&Launcher<'a>> {
        self.launcher.as_ref()
    }

    /// Whether a failure was found in it.
    pub fn has_failed(&self) -> bool {
        self.summary.as_ref().is_some_and(|summary| !summary.failures.is_empty())
    }

    fn wants_time(&self) -> bool {
        self.launcher.is_some()
    }

    fn take_turn(&mut self, turn: Turn<'_, 'a>, budget: Budget) {
        let Some(launcher) = self.launcher.take() else { return };
        let summary = match turn(&launcher, budget) {
            Ok(summary) => summary,
            Err(error) => {
                self.error = first_line(&error);
                return;
            }
        };
        let used_it_all = |time: Duration| summary.status.elapsed >= time;
        if summary.failures.is_empty() && budget.time.is_some_and(used_it_all) {
            self.launcher = Some(launcher);
        }
        match &mut self.summary {
            Some(earlier) => earlier.extend(summary),
            None => self.summary = Some(summary),
        }
    }
}

/// An error that Ctrl-C caused says nothing of the target.
fn first_line(error: &anyhow::Error) -> Option<String> {
    error.to_string().lines().next().map(harmless).filter(|_| !interrupt::has_happened())
}

/// Gives every target a `turn`, and further ones while some of the time is left.
pub fn take_turns<'a>(participants: &mut [Participant<'a>], budget: Budget, turn: Turn<'_, 'a>) {
    let started = Instant::now();
    let time_left = || budget.time.map(|time| time.saturating_sub(started.elapsed()));
    round(participants, budget, turn);
    while let Some(time) = time_left().filter(|_| budget.runs.is_none()) {
        let takers = participants.iter().filter(|one| one.wants_time()).count() as u32;
        if takers == 0 || time / takers < SHORTEST_TURN || interrupt::has_happened() {
            break;
        }
        round(participants, Budget { time: Some(time), runs: None }, turn);
    }
}

/// Gives each target that wants one a turn. What one leaves of its time goes to those after it.
fn round<'a>(participants: &mut [Participant<'a>], budget: Budget, turn: Turn<'_, 'a>) {
    let takers: Vec<_> = participants.iter_mut().filter(|one| one.wants_time()).collect();
    let (started, count) = (Instant::now(), takers.len() as u32);
    for (taker, index) in takers.into_iter().zip(0..).take_while(|_| !interrupt::has_happened()) {
        // No target pays for the minimizing of another's failure.
        let share = |time: Duration| {
            (time.saturating_sub(started.elapsed()) / (count - index)).max(time / count)
        };
        let runs = budget.runs.map(|runs| (runs + u64::from(index)) / u64::from(count));
        taker.take_turn(turn, Budget { time: budget.time.map(share), runs });
    }
}
