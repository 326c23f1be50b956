//! Runs the target in a forked worker, holds it to the limits, and says how it ended.

use crate::failure::{Breach, Failure};
use crate::sys::death::Cause;
use crate::sys::process::{self, Child, Status};
use crate::sys::slot::{Header, Phase, Slot};
use crate::sys::target::{Settings, Target};
use crate::watch::Watch;
use crate::{channel, sys::files, Result};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// How often a worker is looked at.
pub const TICK: Duration = Duration::from_millis(20);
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

impl Limits {
    /// The breach, if so many bytes are too many.
    pub fn memory_breach(&self, used: u64) -> Option<Breach> {
        self.memory.filter(|&limit| used > limit).map(|limit| Breach::Memory { used, limit })
    }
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

impl End {
    /// As a message, for a worker's parent that is not the supervisor.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (is_signalled, number) = match self.status {
            Status::Exited(code) => (0, code),
            Status::Signalled(signal) => (1, signal),
        };
        let breach = match self.breach {
            None => 0,
            Some(Breach::Time(_)) => 1,
            Some(Breach::Memory { .. }) => 2,
        };
        [is_signalled, number as u64, breach, self.peak_bytes].map(u64::to_le_bytes).concat()
    }

    /// Undoes [`Self::to_bytes`].
    pub fn from_bytes(message: &[u8], limits: Limits) -> Option<Self> {
        let [is_signalled, number, breach, peak_bytes] = channel::words(message).try_into().ok()?;
        let status = if is_signalled == 1 { Status::Signalled } else { Status::Exited };
        let breach = match breach {
            1 => limits.time.map(Breach::Time),
            2 => limits.memory.map(|limit| Breach::Memory { used: peak_bytes, limit }),
            _ => None,
        };
        Some(Self { status: status(number as i32), breach, peak_bytes })
    }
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
        self.forget_death();
    }

    /// Forgets how the last process died and what it printed, and keeps the counts.
    pub fn forget_death(&self) {
        self.slot.death.clear();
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
            if let Some(end) = self.look(&mut worker, &mut watch) {
                return end;
            }
            on_tick(&self.slot, watch.peak_bytes);
        }
    }

    /// One tick of [`Self::wait`], for a supervisor of several workers.
    pub fn look(&self, worker: &mut Child, watch: &mut Watch) -> Option<End> {
        let (status, peak_bytes) = (worker.status(), worker.peak_bytes());
        if let Some(status) = status {
            return Some(End { status, breach: watch.breach, peak_bytes });
        }
        watch.check(&self.slot, worker, peak_bytes);
        self.trim_output();
        None
    }

    /// Whether a worker came to the end of its work within the limits.
    pub fn has_finished(&self, end: &End) -> bool {
        let breach = end.breach.or(self.limits.memory_breach(end.peak_bytes));
        self.slot.phase() == Phase::Finished && breach.is_none()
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
        let too_large = self.limits.memory_breach(end.peak_bytes);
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

/// The error for a refusal of what a worker needs: a process, memory or a descriptor.
pub fn cannot_start(error: std::io::Error) -> String {
    format!("cannot start a worker process: {error}\nCheck the limits on memory and processes (`ulimit -a`).")
}
