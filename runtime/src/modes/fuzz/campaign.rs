//! All the jobs of a search, and what follows when a process of one ends.

use super::job::{Exit, Job};
use super::plan::Plan;
use super::progress::Progress;
use super::store::Store;
use super::tally::{Case, Tally};
use crate::base::Result;
use crate::common::events::{Event, Sanitized, Status};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::host::Figure;
use crate::input::pump::Pump;
use crate::modes::artifacts::{self, Provisional};
use crate::modes::confirm;
use crate::modes::context::Context;
use crate::process::monitor::Ending;
use crate::process::shuttle;
use crate::sys::platform::{confinement, process};
use std::collections::VecDeque;
use std::time::Duration;

/// An input that is interrupted after this long is worth keeping.
const SLOW: Duration = Duration::from_secs(1);

/// The jobs of one search, and what they have come to.
pub struct Campaign<'a> {
    context: &'a Context,
    plan: &'a Plan,
    jobs: Vec<Job<'a>>,
    progress: Progress<'a>,
    store: Store<'a>,
    /// The failures that the search went on after.
    pub tally: Tally,
    /// Failures that are yet to be seen alone, each with its job.
    pub doubts: VecDeque<(usize, Failure)>,
    /// How many runs panicked since a call was refused.
    pub refusals: u64,
    /// The failure or the error that ends the search.
    fatal: Option<Result<Case>>,
    /// That failure's input, if its job has saved it.
    pub saved: Option<Provisional>,
}

impl<'a> Campaign<'a> {
    pub fn start(context: &'a Context, plan: &'a Plan) -> Result<Self> {
        let (progress, mut jobs) = (Progress::new(context, plan), Vec::new());
        for index in 0..context.options.parallel.jobs_in_a_search() {
            let mut job = Job::new(context, plan, index)?;
            job.start()?;
            jobs.push(job);
        }
        let store = Store::new(context, &plan.exchange, &plan.stored);
        Ok(Self {
            context,
            plan,
            jobs,
            progress,
            store,
            tally: Tally::default(),
            doubts: VecDeque::new(),
            refusals: 0,
            fatal: None,
            saved: None,
        })
    }

    pub fn is_at_work(&self) -> bool {
        self.jobs.iter().any(Job::is_at_work)
    }

    /// Does all that is due. It must be called every few milliseconds, and whenever a sleep ends.
    pub fn tend(&mut self) {
        self.plan.exchange.doorbell.reset();
        for index in 0..self.jobs.len() {
            if let Err(error) = self.tend_job(index) {
                self.fatal.get_or_insert(Err(error));
            }
        }
        self.jobs.iter().for_each(|job| job.repeats.count(&mut self.tally));
        if !self.is_at_work() {
            return;
        }
        if self.fatal.is_some() {
            self.jobs.iter_mut().for_each(Job::dismiss);
        }
        self.share_out_memory();
        self.progress.tick(&self.jobs, &self.tally);
        if self.progress.is_time_up() {
            self.jobs.iter().for_each(Job::stop);
        }
        self.store.tick();
    }

    /// The pumps that the jobs have posted since the last call.
    pub fn take_pumps(&mut self) -> Vec<Pump> {
        std::mem::take(&mut self.store.pumps)
    }

    /// The latest figures.
    pub fn status(&self) -> &Status {
        &self.progress.status
    }

    /// Adds to the count of the inputs that the twin has run.
    pub fn count_sanitized(&mut self, more: Sanitized) {
        self.progress.status.sanitized += more;
    }

    /// Tends it during the supervisor's own work, whose time counts also when no job is left.
    pub fn tend_meanwhile(&mut self) {
        self.tend();
        if !self.is_at_work() {
            self.progress.tick(&self.jobs, &self.tally);
        }
    }

    /// Does work that runs another copy of the target. A lone job waits meanwhile, since its target may not bear that.
    pub fn aside<T>(&mut self, work: &mut dyn FnMut(&mut Self) -> T) -> T {
        let is_lone = self.jobs.len() == 1;
        while is_lone && self.is_searching() && !self.jobs[0].pause(true) {
            std::thread::sleep(Duration::from_micros(200));
            self.tend();
        }
        let result = work(self);
        self.jobs[0].pause(false);
        result
    }

    /// Whether the jobs are at work, and are to go on.
    pub fn is_searching(&self) -> bool {
        self.is_at_work() && !self.is_over() && !self.has_failed()
    }

    /// The memory that its workers hold.
    pub fn held_bytes(&self) -> u64 {
        self.jobs.iter().map(Job::held_bytes).sum()
    }

    /// How long a run may last before it is taken for a known hang, if any is known.
    pub fn short_limit(&self) -> Option<Duration> {
        self.jobs[0].repeats.short_limit()
    }

    /// Has a job give up what led to a failure that did not come back alone. Tells whether that was a run cut short.
    pub fn distrust(&mut self, job: usize, failure: &Failure) -> bool {
        self.jobs[job].repeats.distrust(failure);
        self.jobs[job].repeats.was_cut(failure)
    }

    /// Whether a failure or an error has ended the search.
    pub fn has_failed(&self) -> bool {
        self.fatal.is_some()
    }

    /// Whether a failure has, and no error. Memory that was corrupted may be the cause of an error.
    pub fn has_failure(&self) -> bool {
        matches!(self.fatal, Some(Ok(_)))
    }

    /// Whether a failure is only the target's answer to confinement.
    pub fn is_refusal(&self, failure: &Failure) -> bool {
        confinement::is_confined() && failure.is_refusal()
    }

    /// Takes in a failure that no worker of the search has met.
    pub fn admit(&mut self, failure: Failure) {
        self.jobs.iter_mut().for_each(|job| job.repeats.expect(&failure));
        if self.context.options.parallel.survives(failure.kind()) {
            self.tally.count(&failure, false, || None);
        } else if !self.has_failure() {
            self.fatal = Some(Ok(Case { failure, past: None }));
        }
    }

    /// Notes what came of a closer look at a failure. Only one that comes every time is lived through.
    pub fn close(&mut self, row: usize, failure: &Failure, confirmation: Confirmation) {
        self.tally.close(row, confirmation);
        if failure.kind() == Kind::Panic && confirmation != Confirmation::Reproduced {
            self.jobs.iter_mut().for_each(|job| job.repeats.distrust(failure));
        }
    }

    /// The kernel would kill any process of a container that is full, so the largest worker is stopped
    /// before then.
    fn share_out_memory(&self) {
        let Some(room) = self.context.options.room_in_container().filter(|_| self.jobs.len() > 1)
        else {
            return;
        };
        let excess = self.held_bytes().checked_sub(room);
        if let Some((job, excess)) = self.jobs.iter().max_by_key(|job| job.held_bytes()).zip(excess)
        {
            job.allow(job.held_bytes().saturating_sub(excess + 1));
        }
    }

    fn tend_job(&mut self, index: usize) -> Result<()> {
        let exit = self.jobs[index].tend();
        if let Some((input, took)) = self.jobs[index].take_slow_unit(exit.is_some()) {
            artifacts::save_slow(
                self.context,
                &format!("an input took {} s", took.as_secs()),
                &input,
            );
        }
        match exit {
            None => {}
            Some(Exit::Primary(ending)) => {
                let survived = self.take_in(index, ending, true);
                if survived.is_none() || self.is_over() {
                    self.jobs[index].stop();
                }
                self.jobs[index].resume(survived);
            }
            Some(Exit::Worker(ending)) => {
                // A worker that died before it got anywhere would do so again.
                let survived = self.take_in(index, ending, self.jobs[index].has_advanced());
                if survived.is_some() && !self.is_over() {
                    self.store.rescue(index);
                    return self.jobs[index].start();
                }
                if !self.is_at_work() {
                    self.progress.update(&self.jobs);
                }
                self.store.rescue(index);
            }
            Some(Exit::Threads) => {
                self.store.rescue(index);
                if index == 0 {
                    let why =
                        "The target starts threads, so its set-up runs again after every failure.";
                    self.context.reporter.note(why);
                }
                self.jobs[index].start_without_set_up()?;
            }
        }
        Ok(())
    }

    /// Deals with how a process of a job ended. Gives its failure, if the search goes on after that.
    fn take_in(
        &mut self,
        index: usize,
        mut ending: Result<Ending>,
        can_go_on: bool,
    ) -> Option<Box<Failure>> {
        let saved = self.jobs[index].saved.take();
        if let Ok(Ending::Failed(failure)) = &mut ending {
            if self.jobs[index].excuses(failure) && self.fatal.is_none() {
                return Some(failure.clone());
            }
            if shuttle::needs_backtraces(failure) && self.fatal.is_none() {
                confirm::look_closer(self.context, failure);
            }
        }
        let is_refusal = matches!(&ending, Ok(Ending::Failed(it)) if self.is_refusal(it));
        let (job, parallel) = (&mut self.jobs[index], &self.context.options.parallel);
        match ending {
            // The other workers were cut short, which is no failure of theirs.
            _ if self.fatal.is_some() => {}
            Ok(Ending::Interrupted) if job.stalled() >= SLOW => {
                let what = format!(
                    "the last input had run for {} s and may hang",
                    job.stalled().as_secs()
                );
                artifacts::save_slow(self.context, &what, &job.last_input())
            }
            Ok(Ending::Finished | Ending::Interrupted) => {}
            Ok(Ending::Failed(failure)) if is_refusal && (can_go_on || !job.needs_standby) => {
                if self.refusals == 0 {
                    self.context.reporter.note(
                        "The target panics when confinement refuses a call. That is no failure.",
                    );
                }
                self.refusals += u64::from(!job.was_repeating());
                job.needs_standby = true;
                return Some(failure);
            }
            Ok(Ending::Failed(failure)) if can_go_on && parallel.survives(failure.kind()) => {
                if !job.learn(&failure, &self.tally) {
                    if job.repeats.was_cut(&failure) {
                        self.tally.add(&failure.identity, || 1);
                    } else {
                        self.tally.count(&failure, job.was_repeating(), || Some(job.past()));
                    }
                } else if !self.doubts.iter().any(|it| it.1.is_same_as(&failure)) {
                    self.doubts.push_back((index, *failure.clone()));
                }
                return Some(failure);
            }
            Ok(Ending::Failed(failure)) => {
                self.fatal = Some(Ok(Case { failure: *failure, past: Some(job.past()) }));
                self.saved = saved;
            }
            Err(error) => self.fatal = Some(Err(error)),
        }
        None
    }

    pub fn is_over(&self) -> bool {
        self.progress.is_time_up() || process::interrupted()
    }

    /// The stored inputs and the finds, any of which may have left something behind in a worker.
    pub fn notable_inputs(&self) -> Vec<Vec<u8>> {
        let mut inputs =
            confirm::read_some(&mut self.plan.stored.files.iter().map(|(_, file)| file));
        inputs.extend(self.store.finds());
        inputs
    }

    /// Whether the search did all that it was to do.
    pub fn check(&self) -> Result<()> {
        self.plan.stored.check(self.jobs[0].unreadable()).and(self.store.check())
    }

    /// Tells what the steps of each job have exercised.
    pub fn send_census(&self) {
        self.jobs
            .iter()
            .flat_map(|job| &job.census)
            .for_each(|it| self.context.send(Event::Counted { census: it.read() }));
    }

    /// Whether the target takes timelines, and no step of any was ever enabled.
    pub fn was_idle(&self) -> bool {
        let any = |figure| self.jobs.iter().any(|job| job.figure(figure) > 0);
        any(Figure::IdleTimelines) && !any(Figure::BusyTimelines)
    }

    /// The last status, and the failure that ended the search, if one did.
    pub fn finish(&mut self) -> Result<(Status, Option<Case>)> {
        let status = Status { failures: self.tally.counts(), ..self.progress.status.clone() };
        Ok((status, self.fatal.take().transpose()?))
    }
}
