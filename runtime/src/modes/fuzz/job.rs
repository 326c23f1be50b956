//! One job of a search, and the workers that follow each other in it.

use super::loader::Loader;
use super::plan::Plan;
use super::repeats::Repeats;
use super::tally::Tally;
use crate::base::Result;
use crate::common::events::Status;
use crate::common::failure::{Failure, Kind};
use crate::executor::InProcess;
use crate::host::{Direct, Failover, Figure, Figures, Host, Link, Sampler};
use crate::modes::artifacts::{self, Provisional};
use crate::modes::confirm::Past;
use crate::modes::context::Context;
use crate::process::cannot_start;
use crate::process::monitor::{End, Ending, Monitor, Output};
use crate::process::watchdog::Watchdog;
use crate::search;
use crate::sys::census::Table;
use crate::sys::extension;
use crate::sys::journal::Journal;
use crate::sys::last_words::Cause;
use crate::sys::platform::{self, Child};
use crate::sys::sanitizer;
use crate::sys::shared::Words;
use crate::sys::slot::Phase;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A worker does without a standby after so many runs with no death: the first, and the second. The next
/// death then costs a new start, so each later worker waits twice as long.
const PATIENCE: [u64; 2] = [1 << 15, 1 << 21];

/// What has become of a process of the job.
pub enum Exit {
    /// A primary has died. Its standby waits for [`Job::resume`].
    Primary(Result<Ending>),
    Worker(Result<Ending>),
    /// The worker has ended since the target starts threads, which a fork would lack.
    Threads,
}

/// What workers have done.
#[derive(Clone, Copy, Default)]
struct Work {
    runs: u64,
    rejected: u64,
    finds: u64,
}

/// A worker that is at work, and the supervisor's lines to it.
struct Worker {
    child: Child,
    watchdog: Watchdog,
    /// There is one if the search goes on after some failures.
    link: Option<Link>,
}

/// The supervisor's side of one job.
pub struct Job<'a> {
    context: &'a Context,
    plan: &'a Plan,
    index: usize,
    monitor: Monitor,
    worker: Option<Worker>,
    loader: Loader,
    starts: u32,
    /// Whether its workers are to go on after a death, whatever the options say.
    pub needs_standby: bool,
    /// Whether breakpoints have made its target die.
    shuns_breakpoints: bool,
    pub repeats: Repeats,
    pub census: Option<Table>,
    /// The input of the panic that has just ended its process, if that may end the search.
    pub saved: Option<Provisional>,
    /// By the workers before the present one.
    earlier: Work,
    peak_bytes: u64,
    /// The slot's count of runs, and since when the present run has lasted.
    last_run: (u64, Instant),
    /// That run's input once it is slow, and for how long it has run.
    slow: Option<(Vec<u8>, Duration)>,
}

impl<'a> Job<'a> {
    pub fn new(context: &'a Context, plan: &'a Plan, index: usize) -> Result<Self> {
        // A status must stay readable, whatever the target prints.
        let has_status = context.options.parallel.forks > 0;
        let output = if has_status { Output::Capture } else { context.output() };
        let mut monitor = Monitor::new(context.options.limits(), output)?;
        monitor.settings.hash_seed = Some(plan.seed);
        Ok(Self {
            context,
            plan,
            index,
            monitor,
            worker: None,
            loader: Loader::new().map_err(cannot_start)?,
            starts: 0,
            needs_standby: false,
            shuns_breakpoints: false,
            repeats: Repeats::new(&context.options).map_err(cannot_start)?,
            census: context.census()?,
            saved: None,
            earlier: Work::default(),
            peak_bytes: 0,
            last_run: (0, Instant::now()),
            slow: None,
        })
    }

    pub fn is_at_work(&self) -> bool {
        self.worker.is_some()
    }

    /// Whether the present or last worker has made a run that counts.
    pub fn has_advanced(&self) -> bool {
        self.work().runs > self.earlier.runs
    }

    /// Its share of `-runs`. The stored inputs count once, for the first job.
    fn quota(&self) -> Option<u64> {
        let (runs, stored) = (self.context.options.runs?, self.plan.stored.files.len() as u64);
        let jobs = self.context.options.parallel.jobs_in_a_search() as u64;
        let share = (runs.saturating_sub(stored) + self.index as u64) / jobs;
        Some(share + if self.index == 0 { stored.min(runs) } else { 0 })
    }

    /// Forks a worker, which goes on from all that its predecessors found.
    pub fn start(&mut self) -> Result<()> {
        self.earlier = self.work();
        self.monitor.clear();
        self.monitor.slot().shuns_breakpoints.store(self.shuns_breakpoints, Relaxed);
        self.plan.exchange.publish(self.index, &Figures::default());
        if self.starts > 0 {
            self.loader = Loader::new().map_err(cannot_start)?;
        }
        self.loader.serve(&self.plan.stored);
        self.worker = Some(self.spawn()?);
        self.starts += 1;
        self.last_run = (0, Instant::now());
        Ok(())
    }

    /// The same, with a standby that stays clear of the target.
    pub fn start_without_set_up(&mut self) -> Result<()> {
        self.monitor.settings.skips_set_up = true;
        self.start()
    }

    fn spawn(&self) -> Result<Worker> {
        let Self { plan, index, monitor, earlier, .. } = self;
        let parallel = &self.context.options.parallel;
        let turn = u64::from(self.starts) << 16 | *index as u64;
        let task = plan.task(
            plan.seed ^ turn.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            self.quota().map(|quota| quota.saturating_sub(earlier.runs)),
            *index == 0 && earlier.runs < plan.stored.files.len().max(1) as u64,
        );
        let link = (parallel.survives_any() || self.needs_standby)
            .then(Link::new)
            .transpose()
            .map_err(cannot_start)?;
        let journal = Journal::new().map_err(cannot_start)?;
        let cursors = Words::new(parallel.jobs_in_a_search() + 1).map_err(cannot_start)?;
        let child = monitor.spawn(&mut |target| {
            if !sanitizer::is_present() {
                platform::prepare_heap_for_search();
            }
            self.census.iter().for_each(extension::count_in);
            let mut executor = InProcess::new(target, journal.as_ref());
            executor.target.known_panics =
                parallel.survives(Kind::Panic).then_some(&self.repeats.panics);
            executor.sifter = plan.sieve.sifter(*index);
            let mut direct =
                Direct::new(executor, &plan.exchange, *index, &self.loader.feed, &cursors);
            let search = |host: &mut dyn Host| match self.context.options.samples {
                0 => search::search(host, &task),
                wanted => search::search(&mut Sampler::new(host, wanted, task.seed), &task),
            };
            match &link {
                Some(link) => {
                    let patience = self
                        .starts
                        .checked_sub(1)
                        .map_or(PATIENCE[0], |later| PATIENCE[1] << later.min(30));
                    search(&mut Failover::new(direct, monitor, link, patience));
                }
                None => search(&mut direct),
            }
        })?;
        Ok(Worker { child, watchdog: Watchdog::new(monitor.limits()), link })
    }

    /// Serves the worker and holds it to the limits, and says if a process has ended.
    pub fn tend(&mut self) -> Option<Exit> {
        // A stored input is never cut short, and a new worker runs those again.
        let short_limit = self.repeats.short_limit().filter(|_| self.figure(Figure::HasLoaded) > 0);
        self.monitor
            .slot()
            .short_limit
            .store(short_limit.unwrap_or_default().as_millis() as u64, Relaxed);
        let Worker { child, watchdog, link } = self.worker.as_mut()?;
        if let Some(end) = link.as_ref().and_then(Link::death) {
            return Some(Exit::Primary(self.judge(&end)));
        }
        self.loader.serve(&self.plan.stored);
        watchdog.is_delegated = link.as_ref().is_some_and(Link::has_primary);
        let end = self.monitor.look(child, watchdog);
        let slot = self.monitor.slot();
        if slot.runs.load(Relaxed) != self.last_run.0 || slot.phase() != Phase::Target {
            self.last_run = (slot.runs.load(Relaxed), Instant::now());
        }
        let primary_bytes = link.as_ref().map_or(0, Link::primary_bytes);
        self.peak_bytes = self.peak_bytes.max(watchdog.peak_bytes).max(primary_bytes);
        let mut end = end?;
        let Worker { watchdog, link, .. } = self.worker.take()?;
        if let Some(link) = link {
            if link.has_threads() {
                return Some(Exit::Threads);
            }
            // The system's figure for a standby takes in its primaries, which were judged already.
            end.peak_bytes = watchdog.peak_bytes;
        }
        Some(Exit::Worker(self.judge(&end)))
    }

    fn judge(&mut self, end: &End) -> Result<Ending> {
        self.peak_bytes = self.peak_bytes.max(end.peak_bytes);
        // Naming a panic's frames takes seconds in a large binary, and nothing may be lost meanwhile.
        let (slot, options) = (self.monitor.slot(), &self.context.options);
        let is_panic = slot.last_words.cause() == Cause::Panic && slot.phase() == Phase::Target;
        if is_panic && !options.parallel.survives(Kind::Panic) && !self.needs_standby {
            let input = slot.input();
            self.saved = Provisional::write(artifacts::path(options, Kind::Panic, &input), &input);
        }
        let ending = self.monitor.judge(end);
        self.slow.take_if(|_| !matches!(ending, Ok(Ending::Finished)));
        ending
    }

    /// Learns of the failure that has just ended its process, and tells whether that has to be checked alone.
    pub fn learn(&mut self, failure: &Failure, tally: &Tally) -> bool {
        self.repeats.learn(failure, self.monitor.slot(), tally)
    }

    /// Whether that death is the search's own doing. If so, it gives up what led there.
    pub fn excuses(&mut self, failure: &Failure) -> bool {
        let slot = self.monitor.slot();
        if slot.is_spoilt.load(Relaxed) {
            self.repeats.distrust(failure);
            return true;
        }
        // The target may block the signal of breakpoints, or forbid the call that sets them.
        let is_theirs = failure.kind() == Kind::Signal
            && ["SIGTRAP", "SIGSYS"].iter().any(|name| failure.message.contains(name))
            && slot.has_breakpoints.load(Relaxed);
        self.shuns_breakpoints |= is_theirs;
        slot.shuns_breakpoints.store(self.shuns_breakpoints, Relaxed);
        is_theirs
    }

    /// Has the worker wait before its next run, or go on. Tells whether the target is at rest.
    pub fn pause(&self, is_paused: bool) -> bool {
        self.monitor.slot().pause(is_paused) || !self.is_at_work()
    }

    /// The last input that the process which has just ended ran.
    pub fn last_input(&self) -> Vec<u8> {
        self.monitor.slot().input()
    }

    /// What that process ran before.
    pub fn past(&self) -> Past {
        let slot = self.monitor.slot();
        Past { notable: Vec::new(), recent: slot.recent_inputs(), runs: slot.runs.load(Relaxed) }
    }

    /// The memory that its present process has held.
    pub fn held_bytes(&self) -> u64 {
        self.worker.as_ref().map_or(0, |worker| {
            worker.watchdog.peak_bytes.max(worker.link.as_ref().map_or(0, Link::primary_bytes))
        })
    }

    /// Lowers the limit on memory for its present process.
    pub fn allow(&self, bytes: u64) {
        self.monitor.slot().allowance.store(bytes.max(1), Relaxed);
    }

    /// An input that was slow and has passed after all, and for how long it was seen to run.
    pub fn take_slow_unit(&mut self, has_ended: bool) -> Option<(Vec<u8>, Duration)> {
        let (slot, stalled) = (self.monitor.slot(), self.stalled());
        let is_slow = self.context.options.slow_unit.is_some_and(|slow| stalled >= slow);
        if !is_slow || has_ended || !self.is_at_work() || slot.phase() != Phase::Target {
            return self.slow.take();
        }
        self.slow.get_or_insert_with(|| (slot.input(), stalled)).1 = stalled;
        None
    }

    /// Whether that input had been run and counted before.
    pub fn was_repeating(&self) -> bool {
        self.monitor.slot().is_repeating.load(Relaxed)
    }

    /// Lets the standby go on after the death of a primary, with its failure if it had one.
    pub fn resume(&mut self, failure: Option<Box<Failure>>) {
        // Primaries can die faster than the ticks come, and then no tick sees the count of runs move.
        self.last_run.1 = Instant::now();
        if let Some(Worker { link: Some(link), .. }) = &self.worker {
            link.resume(failure);
        }
    }

    /// Has the worker end after its present run.
    pub fn stop(&self) {
        self.monitor.slot().stop();
    }

    /// Has the worker end soon, even if its present run does not.
    pub fn dismiss(&mut self) {
        if let Some(worker) = &mut self.worker {
            worker.watchdog.is_dismissed = true;
        }
        self.stop();
    }

    /// For how long the present input has run.
    pub fn stalled(&self) -> Duration {
        self.last_run.1.elapsed()
    }

    /// The stored files that could not be read for its worker.
    pub fn unreadable(&self) -> &[PathBuf] {
        &self.loader.unreadable
    }

    /// What its present or last worker has published.
    pub fn figure(&self, figure: Figure) -> u64 {
        self.plan.exchange.figures(self.index).get(figure)
    }

    fn work(&self) -> Work {
        let (slot, earlier) = (self.monitor.slot(), self.earlier);
        Work {
            runs: earlier.runs + slot.counted_runs(),
            rejected: earlier.rejected + slot.rejected.load(Relaxed),
            finds: earlier.finds + self.figure(Figure::Finds),
        }
    }

    /// Adds its figures to those of the other jobs. All hold about the same corpus.
    pub fn add_to(&self, status: &mut Status) {
        let work = self.work();
        status.runs += work.runs;
        status.rejected += work.rejected;
        status.finds += work.finds;
        status.runs_to_next_edge += self.figure(Figure::RunsToNextEdge);
        for (most, figure) in [
            (&mut status.features, Figure::Features),
            (&mut status.paths, Figure::Paths),
            (&mut status.corpus, Figure::Corpus),
            (&mut status.corpus_bytes, Figure::CorpusBytes),
            (&mut status.edge_finds, Figure::EdgeFinds),
            (&mut status.nearness, Figure::Nearness),
        ] {
            *most = self.figure(figure).max(*most);
        }
        status.peak_bytes = status.peak_bytes.max(self.peak_bytes);
        if self.is_at_work() {
            status.stalled = status.stalled.max(self.stalled());
        }
    }
}
