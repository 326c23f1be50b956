//! A target that takes turns with others.

use super::summary::Summary;
use crate::analyses::approach::Approach;
use crate::base::interrupt;
use crate::common::escape::harmless;
use crate::compile::Aim;
use crate::launch::{Budget, Launcher};
use crate::project::Target;
use anyhow::Result;
use std::time::Duration;

/// One search that a target is to make.
pub struct Turn<'t, 'a> {
    pub launcher: &'t Launcher<'a>,
    pub budget: Budget,
    /// How many it has had, and what came of them.
    pub number: u64,
    pub earlier: Option<&'t Summary>,
    pub aim: Option<&'t Aim>,
}

/// Makes such a search.
pub(super) type Searcher<'s, 'a> = &'s dyn Fn(Turn<'_, 'a>) -> Result<Summary>;

/// A target, and how it has fared.
pub struct Participant<'a> {
    pub target: Target<'a>,
    /// What starts it, unless it could not be built.
    pub launcher: Option<Launcher<'a>>,
    /// That of all its turns.
    pub summary: Option<Summary>,
    /// The first line of the error that put it out.
    pub error: Option<String>,
    /// How near it comes to a change, if the search is about one.
    pub approach: Option<Approach>,
    /// Whether more time would be of use.
    pub(super) wants_time: bool,
    turns: u64,
}

impl<'a> Participant<'a> {
    /// A target, with what came of building it.
    pub fn new(target: Target<'a>, built: Result<Launcher<'a>>) -> Self {
        let (error, wants_time) = (built.as_ref().err().and_then(first_line), built.is_ok());
        Self {
            target,
            launcher: built.ok(),
            summary: None,
            error,
            approach: None,
            wants_time,
            turns: 0,
        }
    }

    /// Whether it has a failure that fails the command.
    pub fn has_failed(&self) -> bool {
        self.summary.as_ref().is_some_and(Summary::has_failed)
    }

    pub(super) fn take_turn(&mut self, search: Searcher<'_, 'a>, budget: Budget) {
        let Some(launcher) = &self.launcher else { return };
        let aim = self.approach.as_ref().map(|it| &*it.aim);
        let summary = search(Turn {
            launcher,
            budget,
            number: self.turns,
            earlier: self.summary.as_ref(),
            aim,
        });
        (self.turns, self.wants_time) = (self.turns + 1, false);
        let Ok(summary) = summary.inspect_err(|error| self.error = first_line(error)) else {
            return;
        };
        let used_it_all = |time: Duration| summary.status.elapsed >= time;
        self.wants_time = match &mut self.approach {
            Some(approach) => {
                approach.learn(&summary.status);
                budget.time.is_some_and(used_it_all)
                    || budget.runs.is_some_and(|runs| summary.status.runs >= runs)
            }
            None => summary.failures.is_empty() && budget.time.is_some_and(used_it_all),
        };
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
