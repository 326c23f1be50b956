//! Runs the target in a forked worker, holds it to the limits, and says how it ended.

use super::limits::Limits;
use super::sanitizer_report::Report;
use super::watchdog::Watchdog;
use super::{cannot_start, diagnosis, TICK};
use crate::base::Result;
use crate::common::failure::{Detail, Failure};
use crate::common::wire::wire;
use crate::sys::last_words::Cause;
use crate::sys::platform::{process, Child, ExitStatus, MemoryFile};
use crate::sys::sanitizer;
use crate::sys::slot::{Phase, Slot};
use crate::sys::target::{LiveTarget, Settings};
use std::sync::atomic::Ordering::Relaxed;

/// How much of a worker's output is reported, and how much may pile up.
const OUTPUT_SHOWN: u64 = 16 << 10;
const OUTPUT_HELD: u64 = 4 << 20;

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

/// Starts workers, one after another, and sees each to its end.
pub struct Monitor {
    slot: Slot,
    limits: Limits,
    output: Output,
    captured: Option<MemoryFile>,
    /// How its workers start the target.
    pub settings: Settings,
    /// The most memory that the last worker held.
    pub peak_bytes: u64,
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
            peak_bytes: 0,
        })
    }

    pub fn slot(&self) -> &Slot {
        &self.slot
    }

    /// What one input may use here.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Forgets the last worker.
    pub fn clear(&mut self) {
        self.slot.reset();
        self.forget_death();
    }

    /// Forgets how the last process died and what it printed, and keeps the counts.
    pub fn forget_death(&self) {
        self.slot.last_words.clear();
        self.captured.iter().for_each(MemoryFile::clear);
    }

    /// Forks a worker, which starts the target and then does `work`.
    pub fn spawn(&self, work: &mut dyn FnMut(LiveTarget)) -> Result<Child> {
        Child::fork(|| {
            self.redirect_output();
            work(LiveTarget::start(&self.slot, self.settings));
            process::flush_output();
            self.slot.enter(Phase::Finished);
        })
        .map_err(cannot_start)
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
            process::sleep(TICK);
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
        self.captured.iter().filter(|file| file.size() >= OUTPUT_HELD).for_each(MemoryFile::clear);
        None
    }

    /// Whether a worker came to the end of its work within the limits.
    pub fn has_finished(&self, end: &End) -> bool {
        let breach = end.breach.or(self.limits.memory_breach(end.peak_bytes));
        self.slot.phase() == Phase::Finished && breach.is_none()
    }

    /// Says what a worker's end means, with what it left in the slot. A death that no input can be
    /// blamed for is an error.
    pub fn judge(&mut self, end: &End) -> Result<Ending> {
        self.peak_bytes = end.peak_bytes;
        let (slot, phase) = (&self.slot, self.slot.phase());
        // A panic that the target caught in an earlier run may have left a record.
        let is_current = slot.last_words.run.load(Relaxed) == slot.runs.load(Relaxed);
        let cause = if is_current { slot.last_words.cause() } else { Cause::Unknown };
        let has_last_words = cause != Cause::Unknown && phase != Phase::Finished;
        if process::interrupted() && !has_last_words {
            return Ok(Ending::Interrupted);
        }
        // Memory can rise and fall between two looks, so a run that finished is checked too.
        let too_large = self.limits.memory_breach(end.peak_bytes);
        let breach = end.breach.or(too_large.filter(|_| !has_last_words));
        if phase == Phase::Finished && breach.is_none() {
            return Ok(Ending::Finished);
        }
        let output = self.captured.as_ref().map(|file| file.tail(OUTPUT_SHOWN)).unwrap_or_default();
        let failure = Failure {
            output: String::from_utf8_lossy(&output).into_owned(),
            input: slot.input().into(),
            ..diagnosis::diagnose(&slot.last_words, cause, end.status, breach)
        };
        let is_ours =
            cause == Cause::Panic && slot.last_words.file.get().starts_with("fuzzpath-runtime/");
        let (culprit, next_step) = match phase {
            _ if is_ours => {
                ("cargo-fuzzpath itself", "This is a bug in cargo-fuzzpath; please report it.")
            }
            _ if Report(&failure.sanitizer_report).is_leak_check_broken() => (
                "the search for leaks",
                "It needs ptrace, which debuggers and some containers deny. Add `-- -detect_leaks=0` to do without.",
            ),
            Phase::SetUp => ("the target's set-up", "Fix its `init:` code; no input was run."),
            Phase::CustomMutator => {
                ("the target's custom mutator", "Fix its `fuzz_mutator!` or `fuzz_crossover!`.")
            }
            _ => return Ok(Ending::Failed(Box::new(failure))),
        };
        let at = diagnosis::location(&failure)
            .map(|at| format!(" at {}:{}", at.file, at.line))
            .unwrap_or_default();
        Err(format!(
            "{culprit} failed: {}{at}: {}\n{}{next_step}",
            failure.kind().name(),
            failure.message,
            failure.output
        ))
    }
}
