//! One job of a search: a cage, and the workers that follow each other in it.

use crate::cage::{self, Cage, End, Ending, Output};
use crate::engine::relay::{Flag, Link, Relay};
use crate::engine::{self, Job, Plan};
use crate::events::{self, Event};
use crate::options::Options;
use crate::stats::Status;
use crate::sys::process::Child;
use crate::sys::slot::Phase;
use crate::sys::target::{Settings, Target};
use crate::watch::Watch;
use crate::Result;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// A first worker's relay ends after this many runs with no failure. The next failure then costs a
/// new start, so each later worker waits twice as long.
const PATIENCE: u64 = 1 << 20;

/// A process of the lane that has ended.
pub struct Exit {
    pub ending: Result<Ending>,
    /// The last input that it ran.
    pub input: Vec<u8>,
    /// Whether that input had been run and counted before.
    pub is_repeat: bool,
}

/// What a worker has done.
#[derive(Clone, Copy, Default)]
struct Work {
    runs: u64,
    rejected: u64,
    finds: u64,
}

/// The supervisor's side of one job.
pub struct Lane {
    index: usize,
    cage: Cage,
    worker: Option<(Child, Watch)>,
    /// There is one if the search goes on after some failures.
    link: Option<Link>,
    /// Whether its keepers must stay clear of the target.
    is_cold: bool,
    starts: u32,
    /// Its share of `-runs`.
    quota: Option<u64>,
    /// By the workers before the present one.
    earlier: Work,
    /// How far its board has been searched for finds that were left waiting.
    rescued: u64,
    peak_bytes: u64,
    /// The slot's count of runs, and since when the present run has lasted.
    last_run: (u64, Instant),
}

impl Lane {
    pub fn new(options: &Options, plan: &Plan, index: usize) -> Result<Self> {
        // A status must stay readable, whatever the target prints.
        let is_quiet = events::is_connected() || options.parallel.forks > 0;
        let output = if is_quiet { Output::Capture } else { Output::Inherit };
        let mut cage = Cage::new(options.limits(), output)?;
        cage.hash_seed = Some(plan.seed);
        let (stored, lanes) = (plan.stored.files.len() as u64, options.parallel.lanes() as u64);
        // The stored inputs count once, for the first lane.
        let quota = options.runs.map(|runs| {
            let share = (runs.saturating_sub(stored) + index as u64) / lanes;
            share + if index == 0 { stored.min(runs) } else { 0 }
        });
        Ok(Self {
            index,
            cage,
            worker: None,
            link: options.parallel.survives_any().then(new_link).transpose()?,
            is_cold: false,
            starts: 0,
            quota,
            earlier: Work::default(),
            rescued: 0,
            peak_bytes: 0,
            last_run: (0, Instant::now()),
        })
    }

    pub fn is_at_work(&self) -> bool {
        self.worker.is_some()
    }

    /// Whether the present or last worker has made a run that counts.
    pub fn has_advanced(&self) -> bool {
        self.work().runs > self.earlier.runs
    }

    /// Forks a worker, which goes on from all that its predecessors found.
    pub fn start(&mut self, plan: &Plan) -> Result<()> {
        self.earlier = self.work();
        self.cage.clear();
        let turn = u64::from(self.starts) << 16 | self.index as u64;
        let job = Job {
            index: self.index,
            seed: plan.seed ^ turn.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            runs: self.quota.map(|quota| quota.saturating_sub(self.earlier.runs)),
            is_first: self.index == 0 && self.earlier.runs < plan.stored.files.len().max(1) as u64,
        };
        let (cage, is_cold, patience) = (&self.cage, self.is_cold, PATIENCE << self.starts.min(30));
        let search = |target: &mut Target| {
            let relay = self.link.as_ref().map(|link| Relay::new(cage, link, is_cold, patience));
            engine::search(target, plan, job, relay);
        };
        let worker = cage.spawn(Settings { skips_set_up: is_cold, ..cage.settings() }, search)?;
        self.worker = Some((worker, Watch::new(cage.limits())));
        self.starts += 1;
        self.last_run = (0, Instant::now());
        Ok(())
    }

    /// Holds the worker to the limits, and says if it or a leg of its relay has ended. In the latter
    /// case the lane is still at work, and waits for [`Self::resume`].
    pub fn tend(&mut self, plan: &Plan) -> Result<Option<Exit>> {
        let Some((worker, watch)) = &mut self.worker else { return Ok(None) };
        if let Some(end) = self.link.as_ref().and_then(|link| link.report(&self.cage)) {
            return Ok(Some(self.exit(&end)));
        }
        watch.is_delegated = self.link.as_ref().is_some_and(|link| link.has(Flag::HasLeg));
        let end = self.cage.look(worker, watch);
        let slot = self.cage.slot();
        if slot.runs.load(Relaxed) != self.last_run.0 || slot.phase() != Phase::Target {
            self.last_run = (slot.runs.load(Relaxed), Instant::now());
        }
        let seen_bytes = watch.peak_bytes;
        self.peak_bytes = self.peak_bytes.max(seen_bytes).max(slot.gauges.leg_bytes.get());
        let Some(mut end) = end else { return Ok(None) };
        self.worker = None;
        plan.pool.rescue(self.index, &mut self.rescued);
        if let Some(link) = &mut self.link {
            // The system's figure for a keeper takes in its legs, which were judged already.
            end.peak_bytes = seen_bytes;
            if std::mem::replace(link, new_link()?).has(Flag::HasThreads) {
                return self.start_cold(plan).map(|()| None);
            }
        }
        Ok(Some(self.exit(&end)))
    }

    fn start_cold(&mut self, plan: &Plan) -> Result<()> {
        if self.index == 0 {
            Event::Note("The target starts threads, so its set-up runs again after every failure.")
                .send();
        }
        self.is_cold = true;
        self.start(plan)
    }

    fn exit(&mut self, end: &End) -> Exit {
        self.peak_bytes = self.peak_bytes.max(end.peak_bytes);
        let (ending, slot) = (self.cage.judge(end), self.cage.slot());
        Exit { ending, input: slot.input(), is_repeat: slot.gauges.is_repeating.get() != 0 }
    }

    /// Lets the keeper go on after the death of a leg.
    pub fn resume(&mut self) {
        // Legs can die faster than the ticks come, and then no tick sees the count of runs move.
        self.last_run.1 = Instant::now();
        self.link.iter().for_each(Link::resume);
    }

    /// Has the worker end after its present run.
    pub fn stop(&self) {
        self.cage.slot().stop.store(true, Relaxed);
    }

    /// Has the worker end soon, even if its present run does not.
    pub fn dismiss(&mut self) {
        if let Some((_, watch)) = &mut self.worker {
            watch.is_dismissed = true;
        }
        self.stop();
    }

    /// For how long the present input has run.
    pub fn stalled(&self) -> Duration {
        self.last_run.1.elapsed()
    }

    pub fn is_loaded(&self) -> bool {
        self.cage.slot().gauges.is_loaded.get() != 0
    }

    fn work(&self) -> Work {
        let (slot, earlier) = (self.cage.slot(), self.earlier);
        Work {
            runs: earlier.runs + slot.counted_runs(),
            rejected: earlier.rejected + slot.rejected.load(Relaxed),
            finds: earlier.finds + slot.gauges.finds.get(),
        }
    }

    /// Adds its figures to those of the other lanes. All hold about the same corpus.
    pub fn add_to(&self, status: &mut Status) {
        let (work, gauges) = (self.work(), &self.cage.slot().gauges);
        status.runs += work.runs;
        status.rejected += work.rejected;
        status.finds += work.finds;
        status.runs_to_next_edge += gauges.runs_to_next_edge.get();
        status.idle_timelines += gauges.idle_timelines.get();
        status.busy_timelines += gauges.busy_timelines.get();
        for (most, gauge) in [
            (&mut status.features, &gauges.features),
            (&mut status.paths, &gauges.paths),
            (&mut status.corpus, &gauges.corpus),
            (&mut status.corpus_bytes, &gauges.corpus_bytes),
            (&mut status.edge_finds, &gauges.edge_finds),
        ] {
            *most = gauge.get().max(*most);
        }
        status.peak_bytes = status.peak_bytes.max(self.peak_bytes);
        if self.is_at_work() {
            status.stalled = status.stalled.max(self.stalled());
        }
    }
}

fn new_link() -> Result<Link> {
    Link::new().map_err(cage::cannot_start)
}
