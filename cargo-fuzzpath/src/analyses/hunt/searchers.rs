//! The threads that give targets their turns.

use super::ledger::Ledger;
use super::runners::Runner;
use super::schedule::{Outcome, Schedule};
use super::seeding::Samples;
use crate::base::units::{counted, show_count, show_duration};
use crate::base::{disk, interrupt, Shared, StatusLine};
use crate::common::events::{Event, Sanitized};
use crate::common::failure::Failure;
use crate::launch::pair::{self, Patience, Scrutiny};
use crate::launch::twin::Workshop;
use crate::launch::{confinement, Budget, Job, Launcher, SearchOptions, Steering, Untested};
use crate::project::store::growers;
use crate::project::Target;
use anyhow::Result;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What deals with the failures that the searches meet. Several threads use it at once.
pub trait Judge<'a>: Sync {
    /// What the searches are to stay clear of.
    fn ledger(&self) -> &Ledger;

    /// Takes in a failure.
    fn meet(&self, launcher: &'a Launcher<'a>, failure: &Failure) -> Result<()>;

    /// Takes in what a target has put beside the ledger in its turn.
    fn meet_the_rest(&self, launcher: &'a Launcher<'a>) -> Result<()>;

    /// How much a target has found.
    fn count(&self, target: Target) -> usize;

    /// The fields that it adds to the status line.
    fn progress(&self) -> Vec<String>;
}

/// What all the threads share.
pub struct Searchers<'a, 'b> {
    pub runners: &'b [Runner<'a>],
    pub judge: &'b dyn Judge<'a>,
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

/// How much a hunt may do.
#[derive(Clone, Copy)]
pub struct Effort {
    pub time: Option<Duration>,
    /// Whether it may end before then, when no target finds anything any more.
    pub ends_by_itself: bool,
    pub runs: Option<u64>,
    pub jobs: usize,
    pub seed: u64,
}

impl<'a, 'b> Searchers<'a, 'b> {
    /// Their time counts from now.
    pub fn new(
        runners: &'b [Runner<'a>],
        judge: &'b dyn Judge<'a>,
        (samples, workshop): (&'b Samples, &'b Workshop<'a>),
        effort: Effort,
    ) -> Self {
        let mut schedule = Schedule::new(
            runners.len(),
            effort.time.unwrap_or_default() * effort.jobs as u32,
            effort.ends_by_itself,
        );
        for (at, runner) in runners.iter().enumerate() {
            runner.approach.lock().iter().for_each(|it| schedule.weigh(at, it.weight()));
        }
        Self {
            runners,
            judge,
            samples,
            workshop,
            schedule: Shared::new(schedule),
            deadline: effort.time.map(|time| Instant::now() + time),
            runs_each: effort.runs.map(|runs| runs.div_ceil(runners.len() as u64)),
            seed: effort.seed,
            runs: 0.into(),
            sanitized: Shared::default(),
            turns: 0.into(),
            has_failed: false.into(),
        }
    }

    /// The status line, after this long.
    pub fn progress(&self, elapsed: Duration) -> String {
        let (lively, targets) =
            (self.schedule.lock().lively(), counted(self.runners.len() as u64, "target"));
        let fields = [
            show_duration(elapsed.as_secs_f64()),
            format!("{} runs", show_count(self.runs.load(Relaxed))),
            format!("{lively} of {targets} still finding"),
        ];
        let is_waiting = |it: &Runner| {
            *it.scrutiny.lock() == Scrutiny::Unfinished && !it.launcher.twin.is_settled()
        };
        let sanitized = self.sanitized.lock().inputs;
        let twin = match sanitized {
            0 => self.runners.iter().any(is_waiting).then(|| "sanitizer building".to_owned()),
            inputs => Some(format!("sanitized {}", show_count(inputs))),
        };
        Vec::from_iter(fields.into_iter().chain(self.judge.progress()).chain(twin))
            .join(StatusLine::GAP)
    }

    /// Takes turns until the hunt is over. The time in which the twin is built comes on top, since
    /// they then wait for it or share the processors with it.
    pub fn work(&self) {
        let mut deadline = self.deadline;
        while !interrupt::has_happened() {
            let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
            if left.is_some_and(|it| it <= Duration::from_millis(50)) {
                break;
            }
            let Some((at, turn, given)) = self.schedule.lock().next() else { break };
            let (runner, time) = (&self.runners[at], left.map_or(given, |left| left.min(given)));
            if self.runs_each.is_some() {
                self.schedule.lock().report(at, given, None);
            }
            let budget =
                Budget { time: self.runs_each.map_or(Some(time), |_| left), runs: self.runs_each };
            let patience =
                if self.runs_each.is_some() { Patience::Always } else { Patience::ForFailures };
            let outcome = self.note(runner, self.take_turn(runner, turn, budget, patience));
            deadline =
                deadline.map(|it| it + outcome.as_ref().map_or(Duration::ZERO, |it| it.building));
            self.schedule.lock().report(at, given, outcome);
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
            if !runner.launcher.twin.is_settled() {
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
        let (hurried, known) = (launcher.hurried(), self.judge.count(target));
        let note = |judged: Result<()>| match judged {
            Ok(()) => {}
            Err(_) if interrupt::has_happened() => {}
            Err(error) => {
                self.has_failed.store(true, Relaxed);
                launcher.status_line().warn(&format!("cannot judge a failure: {error:#}"))
            }
        };
        let meet = |failure: &Failure| note(self.judge.meet(launcher, failure));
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
        folders.extend(runner.kindred.iter().filter(|folder| folder.is_dir()).cloned());
        let failures = confinement::scratch_folder()?;
        let resumes_twin = *runner.scrutiny.lock() == Scrutiny::Twin;
        let aim = runner.approach.lock().as_ref().map(|it| it.aim.clone());
        let steering = Steering {
            ledger: Some(self.judge.ledger().file()),
            may_hang: false,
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
        note(self.judge.meet_the_rest(launcher));
        let has_new_failure = self.judge.count(target) > known;
        Ok(Outcome {
            elapsed: started.elapsed(),
            building: launcher.twin.building_since(started),
            loading,
            edges,
            has_new_failure,
        })
    }
}
