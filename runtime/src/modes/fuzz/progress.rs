//! Turns the workers' figures into status events, and knows when the search's time is up.

use super::job::Job;
use super::plan::Plan;
use super::tally::Tally;
use crate::common::events::{Event, Status};
use crate::modes::context::Context;
use crate::sys::modules;
use crate::sys::platform::process;
use std::time::{Duration, Instant};

/// The search's clock and its latest status.
pub struct Progress<'a> {
    context: &'a Context,
    plan: &'a Plan,
    started: Instant,
    pub status: Status,
    /// How long the set-up took, which is not part of the search's time.
    set_up: Duration,
    is_loaded: bool,
    is_time_up: bool,
    last_find: Duration,
    last_edge: Duration,
    next_report: Duration,
}

impl<'a> Progress<'a> {
    pub fn new(context: &'a Context, plan: &'a Plan) -> Self {
        Self {
            context,
            plan,
            started: Instant::now(),
            status: Status::default(),
            set_up: Duration::ZERO,
            is_loaded: false,
            is_time_up: false,
            last_find: Duration::ZERO,
            last_edge: Duration::ZERO,
            next_report: Duration::ZERO,
        }
    }

    pub fn is_time_up(&self) -> bool {
        self.is_time_up
    }

    /// Updates the status, checks the time limits, and reports if that is due.
    pub fn tick(&mut self, jobs: &[Job], tally: &Tally) {
        self.update(jobs);
        let (options, elapsed) = (&self.context.options, self.status.elapsed);
        let is_on_plateau = options.plateau.is_some_and(|limit| self.status.since_edge >= limit);
        let is_over = options.total_time.is_some_and(|limit| elapsed - self.set_up >= limit);
        // A pass must mean that all stored inputs ran.
        self.is_time_up |=
            self.is_loaded && (is_on_plateau || is_over || process::is_asked_to_finish());
        if elapsed >= self.next_report {
            self.status.failures = tally.counts();
            self.context.send(Event::Progress { status: self.status.clone() });
            self.delay_report();
        }
    }

    fn delay_report(&mut self) {
        let elapsed = self.status.elapsed;
        let in_a_log = (elapsed / 4).clamp(Duration::from_secs(1), Duration::from_secs(60));
        self.next_report = elapsed + self.context.options.status_interval.unwrap_or(in_a_log);
    }

    /// Reads the figures.
    pub fn update(&mut self, jobs: &[Job]) {
        let (old, elapsed, exchange) = (&self.status, self.started.elapsed(), &self.plan.exchange);
        // A worker that starts anew has its figures run back for a while.
        let mut status = Status {
            elapsed,
            edges: exchange.reached.count(),
            states: exchange.reached.states(),
            unstable_edges: exchange.unstable.count(),
            total_edges: modules::edge_count() as u64,
            sanitized: old.sanitized,
            features: old.features,
            paths: old.paths,
            corpus: old.corpus,
            corpus_bytes: old.corpus_bytes,
            edge_finds: old.edge_finds,
            nearness: old.nearness,
            slowest: old.slowest.max(old.stalled),
            ..Status::default()
        };
        jobs.iter().for_each(|job| job.add_to(&mut status));
        status.finds = status.finds.max(old.finds);
        if status.runs == 0 && !self.is_loaded {
            self.set_up = elapsed;
        }
        if status.finds != old.finds {
            self.last_find = elapsed;
        }
        if (status.edges, status.states) != (old.edges, old.states) || !self.is_loaded {
            self.last_edge = elapsed;
        }
        let (since_find, since_edge) = (elapsed - self.last_find, elapsed - self.last_edge);
        self.status = Status { since_find, since_edge, ..status };
        if !self.is_loaded && exchange.is_loaded(0) {
            self.is_loaded = true;
            // The search may never end, so what will then be an error is said now too.
            let missed = self.plan.stored.check(jobs[0].unreadable()).err();
            for warning in [self.plan.stored.warning(), missed].iter().flatten() {
                self.context.reporter.warn(warning.lines().next().unwrap_or_default());
            }
            self.context.send(Event::Loaded { status: self.status.clone() });
            self.delay_report();
        }
    }
}
