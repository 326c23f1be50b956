//! The threads that give targets their turns.

use super::finding::Finding;
use super::presentation::Presenter;
use super::schedule::{Outcome, Schedule};
use super::seeding::Samples;
use super::triage::Triage;
use crate::analyses::approach::Approach;
use crate::base::{disk, interrupt, Shared};
use crate::common::events::{Event, Sanitized};
use crate::common::failure::Failure;
use crate::launch::pair::{self, Patience, Scrutiny};
use crate::launch::twin::Workshop;
use crate::launch::{confinement, Budget, Job, Launcher, SearchOptions, Steering, Untested};
use crate::project::store::growers;
use anyhow::Result;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A target that takes part.
pub struct Runner<'a> {
    pub launcher: &'a Launcher<'a>,
    /// How many parsers it has, if it takes sample files.
    pub parsers: Option<usize>,
    /// The corpus of another target that takes the same inputs.
    pub kindred: Option<PathBuf>,
    /// What its last turn did about memory errors.
    pub scrutiny: Shared<Scrutiny>,
    /// How near it comes to a change, if the hunt is about one.
    pub approach: Shared<Option<Approach>>,
}

/// What all the threads share.
pub struct Searchers<'a, 'b> {
    pub runners: &'b [Runner<'a>],
    pub triage: &'b Triage<'a>,
    pub presenter: &'b Presenter<'a, 'b>,
    pub samples: &'b Samples,
    pub workshop: &'b Workshop<'a>,
    pub schedule: Shared<Schedule>,
    pub deadline: Option<Instant>,
    /// If there is a count, each target has one turn of so many runs.
    pub runs_each: Option<u64>,
    pub seed: u64,
    pub runs: AtomicU64,
    pub sanitized: Shared<Sanitized>,
    /// How many turns have come to an end without an error.
    pub turns: AtomicU64,
    /// Whether some of the work could not be done.
    pub has_failed: AtomicBool,
}

impl<'a> Searchers<'a, '_> {
    /// Takes turns until the hunt is over.
    pub fn work(&self) {
        let left = || self.deadline.map(|it| it.saturating_duration_since(Instant::now()));
        while left().is_none_or(|it| it > Duration::from_millis(50)) && !interrupt::has_happened() {
            let Some((at, turn, given)) = self.schedule.lock().next() else { break };
            let (runner, time) = (&self.runners[at], left().map_or(given, |left| left.min(given)));
            if self.runs_each.is_some() {
                self.schedule.lock().report(at, given, None);
            }
            let budget = Budget {
                time: self.runs_each.map_or(Some(time), |_| left()),
                runs: self.runs_each,
            };
            let patience =
                if self.runs_each.is_some() { Patience::Always } else { Patience::ForFailures };
            let outcome = self.take_turn(runner, turn, budget, patience);
            self.schedule.lock().report(at, given, self.note(runner, outcome));
            runner
                .approach
                .lock()
                .iter()
                .for_each(|it| self.schedule.lock().weigh(at, it.weight()));
        }
    }

    /// Gives one more turn to each target that had its last before the twin was built.
    pub fn catch_up(&self) {
        let is_behind = |it: &&Runner| {
            let mut scrutiny = it.scrutiny.lock();
            // No other thread is to take it too.
            *scrutiny == Scrutiny::Unfinished
                && std::mem::replace(&mut *scrutiny, Scrutiny::Unreached) != Scrutiny::Unreached
        };
        for runner in
            self.runners.iter().take_while(|_| !interrupt::has_happened()).filter(is_behind)
        {
            if !runner.launcher.is_twin_settled() {
                let _ = runner.launcher.sanitized();
            }
            let time = Some(self.schedule.lock().first_turn());
            self.note(
                runner,
                self.take_turn(
                    runner,
                    usize::from(u16::MAX),
                    Budget { time, runs: None },
                    Patience::Always,
                ),
            );
        }
    }

    /// Counts a turn, or tells of its error.
    fn note(&self, runner: &Runner, outcome: Result<Outcome>) -> Option<Outcome> {
        match &outcome {
            Ok(_) => _ = self.turns.fetch_add(1, Relaxed),
            Err(_) if interrupt::has_happened() => {}
            Err(error) => {
                let (name, cause) = (runner.launcher.target().name, format!("{error:#}"));
                runner.launcher.status_line().warn(&format!(
                    "`{name}` is left out: {}",
                    cause.lines().next().unwrap_or_default()
                ));
                // A target that has nothing to test shows as functions that were not called.
                self.has_failed.fetch_or(!error.is::<Untested>(), Relaxed);
            }
        }
        outcome.ok()
    }

    fn take_turn(
        &self,
        runner: &Runner<'a>,
        turn: usize,
        budget: Budget,
        patience: Patience,
    ) -> Result<Outcome> {
        let (launcher, target, started) =
            (runner.launcher, runner.launcher.target(), Instant::now());
        let (hurried, known) = (launcher.hurried(), self.triage.findings.lock().len());
        let present = |bugs: Result<Vec<Finding<'a>>>| match bugs {
            Ok(bugs) => self.presenter.add(bugs),
            Err(_) if interrupt::has_happened() => {}
            Err(error) => {
                self.has_failed.store(true, Relaxed);
                launcher.status_line().warn(&format!("cannot judge a failure: {error:#}"))
            }
        };
        let meet =
            |failure: &Failure| present(self.triage.meet(launcher, failure).map(Vec::from_iter));
        if turn == 0 {
            disk::create_folder(&target.corpus())?;
            growers::note(
                &target.corpus(),
                target,
                launcher.invocation().build(),
                &launcher.binary().libraries_with_coverage(),
            )?;
            runner
                .parsers
                .map_or(Ok(Vec::new()), |it| self.samples.seed(&hurried, it))?
                .iter()
                .for_each(meet);
        }
        let mut folders = target.input_folders();
        folders.extend(runner.kindred.clone().filter(|folder| folder.is_dir()));
        let failures = confinement::scratch_folder()?;
        let resumes_twin = *runner.scrutiny.lock() == Scrutiny::Twin;
        let aim = runner.approach.lock().as_ref().map(|it| it.aim.clone());
        let steering = Steering {
            ledger: Some(self.triage.ledger.file()),
            failures: Some(failures.path()),
            resumes_twin,
            aim: aim.as_deref(),
            errand: None,
        };
        let seed =
            Some(self.seed.wrapping_add(turn as u64 * 0x9e37_79b9) % u64::from(u32::MAX) + 1);
        let options =
            SearchOptions { budget, seed, jobs: 1, keeps_going: true, ..SearchOptions::default() };
        let (mut edges, mut loading, mut runs) = ([0, 0], Duration::ZERO, 0);
        let mut sanitized = Sanitized::default();
        let (_, scrutiny) = pair::search(
            &hurried,
            Job::Search { folders: &folders, options, saves_finds: true, steering },
            (self.workshop, patience),
            |event| match event {
                Event::Loaded { status } => (edges, loading) = ([status.edges; 2], status.elapsed),
                Event::Progress { status } | Event::Done { status, .. } => {
                    self.runs.fetch_add(
                        status.runs.saturating_sub(std::mem::replace(&mut runs, status.runs)),
                        Relaxed,
                    );
                    (edges[1], sanitized) = (status.edges, status.sanitized);
                    runner.approach.lock().iter_mut().for_each(|it| it.learn(&status));
                }
                Event::Survived { failure } | Event::Found { failure } => meet(&failure),
                _ => {}
            },
        )?;
        *self.sanitized.lock() += sanitized;
        *runner.scrutiny.lock() = scrutiny;
        present(self.triage.meet_the_rest(launcher));
        let has_new_failure = self
            .triage
            .findings
            .lock()
            .iter()
            .skip(known)
            .any(|it| it.launcher.target().name == target.name);
        Ok(Outcome { elapsed: started.elapsed(), loading, edges, has_new_failure })
    }
}
