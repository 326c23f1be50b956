//! Runs the target in a forked worker, holds it to the limits, and says how it ended.

use super::limits::Limits;
use super::sanitizer_report::Report;
use super::watchdog::Watchdog;
use super::{cannot_start, diagnosis, frames, TICK};
use crate::base::Result;
use crate::common::failure::{Detail, Failure};
use crate::common::wire::wire;
use crate::sys::last_words::Cause;
use crate::sys::platform::{confinement, process, Child, Container, ExitStatus, MemoryFile};
use crate::sys::sanitizer;
use crate::sys::slot::{Phase, Slot};
use crate::sys::target::{self, LiveTarget, Settings};
use std::sync::atomic::Ordering::Relaxed;

/// How much of a worker's output is reported besides a sanitizer's, and how much is held.
const OUTPUT_SHOWN: u64 = 16 << 10;
const OUTPUT_HELD: u64 = 1 << 20;

/// The next step after a failure of our own.
pub const OUR_BUG: &str = "This is a bug in cargo-fuzzpath; please report it.";

/// Where a worker's standard output and error go.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// Where ours go, but for standard output if bit 1 is set, and standard error if bit 2 is.
    Inherit {
        hidden: u8,
    },
    Capture,
}

/// How a worker ended.
pub enum Ending {
    Finished,
    Failed(Box<Failure>),
    Interrupted,
}

/// What a worker's parent saw of its end.
pub struct End {
    pub status: ExitStatus,
    pub breach: Option<Detail>,
    pub peak_bytes: u64,
}
wire!(struct End { status, breach, peak_bytes });

/// A worker that cannot be confined runs nothing, and its set-up is said to have failed.
fn confine() {
    if let Err(error) = confinement::enter() {
        eprintln!("cannot confine the target: {error}");
        process::exit_now(crate::common::exit::ERROR);
    }
}

/// Starts workers, one after another, and sees each to its end.
pub struct Monitor {
    slot: Slot,
    limits: Limits,
    output: Output,
    captured: Option<MemoryFile>,
    /// How its workers start the target.
    pub settings: Settings,
    /// Whether its failures are left for [`diagnosis::finish`].
    pub is_hasty: bool,
    /// The most memory that the last worker held.
    pub peak_bytes: u64,
    /// How many processes the container was last known to have lost for want of memory.
    kills: u64,
}

impl Monitor {
    pub fn new(limits: Limits, output: Output) -> Result<Self> {
        let captured = (output == Output::Capture).then(MemoryFile::appending).transpose();
        let settings = Settings {
            allocation_limit: limits.allocation,
            ignores_caught_panics: limits.ignores_caught_panics,
            detects_leaks: limits.detects_leaks,
            ..Settings::default()
        };
        Ok(Self {
            slot: Slot::new().map_err(cannot_start)?,
            limits,
            output,
            captured: captured.map_err(cannot_start)?,
            settings,
            is_hasty: false,
            peak_bytes: 0,
            kills: Container::own().map_or(0, Container::kills),
        })
    }

    pub fn slot(&self) -> &Slot {
        &self.slot
    }

    /// What one input may use here.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// How much the workers have printed since the last death, if that is captured.
    pub fn printed_bytes(&self) -> u64 {
        self.captured.as_ref().map_or(0, MemoryFile::size)
    }

    /// Forgets the last worker.
    pub fn clear(&mut self) {
        self.slot.reset();
        self.forget_death();
    }

    /// Forgets how the last process died and what it printed, and keeps the counts.
    pub fn forget_death(&self) {
        self.slot.forget_death();
        self.captured.iter().for_each(MemoryFile::clear);
    }

    /// Forks a worker, which starts the target and then does `work`.
    pub fn spawn(&self, work: &mut dyn FnMut(LiveTarget)) -> Result<Child> {
        Child::fork(|| {
            self.redirect_output();
            Container::own().inspect(|container| container.volunteer());
            confine();
            work(LiveTarget::start(&self.slot, self.settings));
            // A run that has passed a limit is still the one to blame.
            if !self.slot.is_held() {
                target::tear_down(&self.slot)
            }
        })
        .map_err(cannot_start)
    }

    /// Makes this process the worker, with no limits and no report, for a debugger that follows no fork.
    pub fn become_worker(&self, work: impl FnOnce(LiveTarget)) -> ! {
        process::become_worker();
        confine();
        work(LiveTarget::start(&self.slot, Settings { is_debugged: true, ..self.settings }));
        target::tear_down(&self.slot)
    }

    fn redirect_output(&self) {
        let Output::Inherit { hidden } = self.output else {
            return process::redirect([self.captured.as_ref().map(MemoryFile::as_file); 2]);
        };
        // A sanitizer reports on standard error.
        let hidden = if sanitizer::is_present() { hidden & 1 } else { hidden };
        let nothing = process::null_device();
        process::redirect([1, 2].map(|bit| nothing.as_ref().filter(|_| hidden & bit != 0)));
    }

    /// Holds a worker to the limits until it ends. Meanwhile `on_tick` is called every few
    /// milliseconds, and when a doorbell rings, with the worker's peak memory.
    pub fn wait(&self, mut worker: Child, on_tick: &mut dyn FnMut(u64)) -> End {
        let mut watchdog = Watchdog::new(self.limits);
        loop {
            let is_hurried = self.slot.short_limit.load(Relaxed) != 0;
            process::sleep(if is_hurried { TICK / 8 } else { TICK });
            if let Some(end) = self.look(&mut worker, &mut watchdog) {
                return end;
            }
            on_tick(watchdog.peak_bytes);
        }
    }

    /// One tick of [`Self::wait`], for a supervisor of several workers.
    pub fn look(&self, worker: &mut Child, watchdog: &mut Watchdog) -> Option<End> {
        let (status, peak_bytes) = (worker.status(), worker.peak_bytes());
        if let Some(status) = status {
            return Some(End { status, breach: watchdog.breach, peak_bytes });
        }
        watchdog.check(&self.slot, worker, peak_bytes);
        self.captured.iter().for_each(|file| file.keep_last(OUTPUT_HELD));
        None
    }

    /// Whether a worker came to the end of its work within the limits.
    pub fn has_finished(&self, end: &End) -> bool {
        let breach = end.breach.or(self.limits.memory_breach(end.peak_bytes));
        self.is_at_end(end) && breach.is_none()
    }

    fn is_at_end(&self, end: &End) -> bool {
        let has_exited = end.status == ExitStatus::Exited { code: 0 };
        self.slot.phase() == Phase::Finished || self.slot.phase() == Phase::TearDown && has_exited
    }

    /// The breach, if the kernel has killed the worker for the container's sake.
    fn container_breach(&mut self, end: &End) -> Option<Detail> {
        let container = Container::own().filter(|_| end.status == ExitStatus::KILLED)?;
        let (kills, used) = (container.kills(), end.peak_bytes);
        (std::mem::replace(&mut self.kills, kills) < kills)
            .then_some(Detail::Memory { used, limit: container.room.min(used) })
    }

    /// Says what a worker's end means, with what it left in the slot. A death that no input can be
    /// blamed for is an error.
    pub fn judge(&mut self, end: &End) -> Result<Ending> {
        self.peak_bytes = end.peak_bytes;
        let (phase, cause) = (self.slot.phase(), self.slot.last_words.cause());
        let has_last_words = cause != Cause::Unknown && !self.is_at_end(end);
        if process::interrupted() && !has_last_words && end.breach.is_none() {
            return Ok(Ending::Interrupted);
        }
        // Memory can rise and fall between two looks, so a run that finished is checked too.
        let too_large = self.limits.memory_breach(end.peak_bytes).filter(|_| !has_last_words);
        let breach = end.breach.or(too_large).or_else(|| self.container_breach(end));
        if self.is_at_end(end) && breach.is_none() {
            return Ok(Ending::Finished);
        }
        let slot = &self.slot;
        let failure = diagnosis::diagnose(&slot.last_words, end.status, breach, self.is_hasty);
        let shown = OUTPUT_SHOWN + failure.sanitizer_report.len() as u64;
        let output = self.captured.as_ref().map(|file| file.tail(shown)).unwrap_or_default();
        let output = String::from_utf8_lossy(&output).into_owned();
        let failure = Failure { output, input: slot.input().into(), ..failure };
        let (culprit, next_step) = match (phase, breach) {
            _ if cause == Cause::OwnPanic => ("cargo-fuzzpath itself", OUR_BUG),
            _ if Report(&failure.sanitizer_report).is_leak_check_broken() => (
                "the search for leaks",
                "It needs ptrace, which debuggers and some containers deny. Add `-- -detect_leaks=0` to do without.",
            ),
            (Phase::SetUp, Some(Detail::Time { .. })) => (
                "the target's set-up",
                "No input was run. Fix its `init:` code, or give it longer with a higher limit on time.",
            ),
            (Phase::SetUp, _) => ("the target's set-up", "Fix its `init:` code; no input was run."),
            // A breach of the limit on memory is that of the runs before.
            (Phase::TearDown, None | Some(Detail::Time { .. })) => {
                ("the target's exit handler", "Every input had run by then. Fix what it does at exit.")
            }
            (Phase::CustomMutator, _) => {
                ("the target's custom mutator", "Fix its `fuzz_mutator!` or `fuzz_crossover!`.")
            }
            _ => return Ok(Ending::Failed(Box::new(failure))),
        };
        let at = frames::location(&failure)
            .map(|at| format!(" at {}:{}", at.file, at.line))
            .unwrap_or_default();
        Err(format!(
            "{culprit} failed: {}{at}: {}\n{}{next_step}",
            failure.kind().name(),
            match breach {
                Some(Detail::Time { limit }) =>
                    format!("it ran for more than {} s", limit.as_secs_f64()),
                _ => failure.message,
            },
            failure.output
        ))
    }
}
