//! Runs the target in a forked worker, holds it to the limits, and says how it ended.

use crate::failure::{Breach, Failure};
use crate::sys::death::Cause;
use crate::sys::process::{self, Child, Status};
use crate::sys::slot::{Header, Phase, Slot};
use crate::sys::target::{Settings, Target};
use crate::{sys::files, Result};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(20);
/// How long a worker gets to act on a request to end.
const GRACE: Duration = Duration::from_millis(300);
/// How much of a worker's output is reported, and how much may pile up.
const OUTPUT_SHOWN: u64 = 16 << 10;
const OUTPUT_HELD: u64 = 4 << 20;

/// What one input may use and do. `None` is no limit.
#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Option<Duration>,
    pub memory: Option<u64>,
    pub allocation: Option<u64>,
    pub ignores_caught_panics: bool,
    pub detects_leaks: bool,
}

/// Where a worker's standard output and error go.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Inherit,
    Capture,
}

/// How a worker ended.
pub enum Ending {
    Finished,
    /// The input is in the cage's slot.
    Failed(Box<Failure>),
    Interrupted,
}

/// What a worker's parent saw of its end.
pub struct End {
    pub status: Status,
    pub breach: Option<Breach>,
    pub peak_bytes: u64,
}

/// A place to run workers, one after another.
pub struct Cage {
    slot: Slot,
    limits: Limits,
    output: Option<File>,
    /// Makes the order of the target's hash maps repeatable.
    pub hash_seed: Option<u64>,
    /// The most memory that the last worker held.
    pub peak_bytes: u64,
}

impl Cage {
    pub fn new(limits: Limits, output: Output) -> Result<Self> {
        let output =
            (output == Output::Capture).then(files::in_memory).transpose().map_err(cannot_start)?;
        Ok(Self {
            slot: Slot::new().map_err(cannot_start)?,
            limits,
            output,
            hash_seed: None,
            peak_bytes: 0,
        })
    }

    pub fn slot(&self) -> &Slot {
        &self.slot
    }

    /// Forks a worker, which sets the target up and then does `work`. Until it ends, `on_tick` is
    /// called every few milliseconds with the worker's header and peak memory.
    ///
    /// A death that no input can be blamed for is an error.
    pub fn run(
        &mut self,
        work: impl FnOnce(&mut Target),
        on_tick: impl FnMut(&Header, u64),
    ) -> Result<Ending> {
        self.clear();
        let end = self.wait(self.spawn(self.settings(), work)?, on_tick);
        self.judge(&end)
    }

    /// What one input may use here.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// How [`Self::run`] starts the target.
    pub fn settings(&self) -> Settings {
        Settings {
            allocation_limit: self.limits.allocation,
            ignores_caught_panics: self.limits.ignores_caught_panics,
            detects_leaks: self.limits.detects_leaks,
            hash_seed: self.hash_seed,
            skips_set_up: false,
        }
    }

    /// Forgets the last worker.
    pub fn clear(&mut self) {
        self.slot.reset();
        if let Some(output) = &self.output {
            let _ = output.set_len(0);
        }
    }

    /// Forks a worker, which starts the target and then does `work`.
    pub fn spawn(&self, settings: Settings, work: impl FnOnce(&mut Target)) -> Result<Child> {
        Child::fork(|| {
            process::redirect(self.output.as_ref());
            work(&mut Target::start(&self.slot, settings));
            process::flush_output();
            self.slot.enter(Phase::Finished);
        })
        .map_err(cannot_start)
    }

    /// Holds a worker to the limits until it ends.
    pub fn wait(&self, mut worker: Child, mut on_tick: impl FnMut(&Header, u64)) -> End {
        let mut watch = Watch::new(self.limits);
        loop {
            process::sleep(TICK);
            let (status, peak_bytes) = (worker.status(), worker.peak_bytes());
            if let Some(status) = status {
                return End { status, breach: watch.breach, peak_bytes };
            }
            watch.check(&self.slot, &worker, peak_bytes);
            self.trim_output();
            on_tick(&self.slot, peak_bytes);
        }
    }

    /// Says what a worker's end means, with what it left in the slot.
    pub fn judge(&mut self, end: &End) -> Result<Ending> {
        self.peak_bytes = end.peak_bytes;
        let (slot, phase) = (&self.slot, self.slot.phase());
        // A panic that the target caught in an earlier run may have left a record.
        let is_current = slot.death.run.load(Relaxed) == slot.runs.load(Relaxed);
        let cause = if is_current { slot.death.cause() } else { Cause::Unknown };
        let has_last_words = cause != Cause::Unknown && phase != Phase::Finished;
        if process::interrupted() && !has_last_words {
            return Ok(Ending::Interrupted);
        }
        // Memory can rise and fall between two looks, so a run that finished is checked too.
        let too_large = Watch::new(self.limits).memory_breach(end.peak_bytes);
        let breach = end.breach.or(too_large.filter(|_| !has_last_words));
        if phase == Phase::Finished && breach.is_none() {
            return Ok(Ending::Finished);
        }
        let mut failure = Failure::new(&slot.death, cause, end.status, breach);
        failure.output = self.output_tail();
        let is_ours =
            cause == Cause::Panic && slot.death.file.get().starts_with("fuzzpath-runtime/");
        let (culprit, next_step) = match phase {
            _ if is_ours => {
                ("cargo-fuzzpath itself", "This is a bug in cargo-fuzzpath; please report it.")
            }
            _ if failure.report.is_leak_check_broken() => (
                "the search for leaks",
                "It needs ptrace, which debuggers and some containers deny. Add `-- -detect_leaks=0` to do without.",
            ),
            Phase::SetUp => ("the target's set-up", "Fix its `init:` code; no input was run."),
            Phase::CustomMutator => {
                ("the target's custom mutator", "Fix its `fuzz_mutator!` or `fuzz_crossover!`.")
            }
            _ => return Ok(Ending::Failed(Box::new(failure))),
        };
        let at =
            failure.location().map(|at| format!(" at {}:{}", at.file, at.line)).unwrap_or_default();
        Err(format!(
            "{culprit} failed: {}{at}: {}\n{}{next_step}",
            failure.kind.name(),
            failure.message,
            failure.output
        ))
    }

    fn output_len(&self) -> Option<(&File, u64)> {
        let file = self.output.as_ref()?;
        Some((file, file.metadata().ok()?.len()))
    }

    fn trim_output(&self) {
        if let Some((file, OUTPUT_HELD..)) = self.output_len() {
            let _ = file.set_len(0);
        }
    }

    fn output_tail(&self) -> String {
        let Some((file, len)) = self.output_len() else {
            return String::new();
        };
        let mut tail = vec![0; len.min(OUTPUT_SHOWN) as usize];
        let read = file.read_at(&mut tail, len.saturating_sub(OUTPUT_SHOWN)).unwrap_or(0);
        String::from_utf8_lossy(&tail[..read]).into_owned()
    }
}

fn cannot_start(error: std::io::Error) -> String {
    format!("cannot start a worker process: {error}\nCheck the limits on memory and processes (`ulimit -a`).")
}

/// The supervisor's view of one worker, tick by tick.
struct Watch {
    limits: Limits,
    last_tick: Instant,
    runs: u64,
    /// For how long the current run has lasted.
    stalled: Duration,
    breach: Option<Breach>,
    asked_to_end: Option<Instant>,
}

impl Watch {
    fn new(limits: Limits) -> Self {
        Self {
            limits,
            last_tick: Instant::now(),
            runs: 0,
            stalled: Duration::ZERO,
            breach: None,
            asked_to_end: None,
        }
    }

    fn check(&mut self, header: &Header, worker: &Child, peak_bytes: u64) {
        if let Some(since) = self.asked_to_end {
            if since.elapsed() > GRACE {
                worker.kill();
            }
            return;
        }
        self.breach = self.time_breach(header).or_else(|| self.memory_breach(peak_bytes));
        if self.breach.is_some() {
            worker.halt();
        } else if process::interrupted() {
            header.stop.store(true, Relaxed);
        } else {
            return;
        }
        self.asked_to_end = Some(Instant::now());
    }

    fn time_breach(&mut self, header: &Header) -> Option<Breach> {
        // A long gap between ticks means that we were suspended, most likely along with the worker.
        let gap = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed().min(10 * TICK);
        let runs = header.runs.load(Relaxed);
        let is_stalled =
            runs == self.runs && matches!(header.phase(), Phase::Target | Phase::CustomMutator);
        self.stalled = if is_stalled { self.stalled + gap } else { Duration::ZERO };
        self.runs = runs;
        self.limits.time.filter(|&limit| self.stalled >= limit).map(Breach::Time)
    }

    fn memory_breach(&self, used: u64) -> Option<Breach> {
        self.limits.memory.filter(|&limit| used > limit).map(|limit| Breach::Memory { used, limit })
    }
}
