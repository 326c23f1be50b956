//! Holds one worker to the limits on time and memory, from outside.

use super::limits::Limits;
use super::TICK;
use crate::common::failure::Detail;
use crate::sys::platform::{process, Child};
use crate::sys::slot::{Header, Phase};
use crate::sys::stack::SAMPLES;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// How long a worker gets to act on a request to end.
const GRACE: Duration = Duration::from_millis(300);

/// How long a run goes on between two samples of its stack.
const BETWEEN_SAMPLES: Duration = Duration::from_micros(100);
const MOST_FOR_SAMPLES: Duration = Duration::from_secs(1);

/// The supervisor's view of one worker, tick by tick.
pub struct Watchdog {
    limits: Limits,
    last_tick: Instant,
    /// The count of runs and the phase, and for how long both have stood still.
    state: (u64, Phase),
    stalled: Duration,
    /// The limit that the worker has passed.
    pub breach: Option<Detail>,
    /// The most memory that the worker was seen to hold.
    pub peak_bytes: u64,
    /// Set while the worker watches a fork of its own, which uses its slot.
    pub is_delegated: bool,
    /// Set to end the worker as an interrupt would.
    pub is_dismissed: bool,
    asked_to_end: Option<Instant>,
}

impl Watchdog {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            last_tick: Instant::now(),
            state: (0, Phase::SetUp),
            stalled: Duration::ZERO,
            breach: None,
            peak_bytes: 0,
            is_delegated: false,
            is_dismissed: false,
            asked_to_end: None,
        }
    }

    /// One tick: asks the worker to end if it must, and kills it if it then does not.
    pub fn check(&mut self, header: &Header, worker: &Child, peak_bytes: u64) {
        self.peak_bytes = peak_bytes;
        if let Some(since) = self.asked_to_end {
            // A worker that has a fork to end needs its own grace on top of the fork's.
            if since.elapsed() > GRACE * (1 + u32::from(self.is_delegated)) {
                worker.kill();
            }
            return;
        }
        let allowance = Some(header.allowance.load(Relaxed)).filter(|&bytes| bytes > 0);
        let limits = Limits { memory: allowance.or(self.limits.memory), ..self.limits };
        self.breach = self.time_breach(header).or_else(|| limits.memory_breach(peak_bytes));
        if self.breach.is_some() {
            header.hold();
            sample(header, worker, self.stalled);
            worker.kill();
        } else if process::interrupted() || self.is_dismissed {
            header.stop();
            if self.is_delegated {
                worker.interrupt();
            }
        } else {
            return;
        }
        self.asked_to_end = Some(Instant::now());
    }

    fn time_breach(&mut self, header: &Header) -> Option<Detail> {
        // A long gap between ticks means that we were suspended, most likely along with the worker.
        let gap = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed().min(10 * TICK);
        let state = (header.runs.load(Relaxed), header.phase());
        let is_stalled = !self.is_delegated && std::mem::replace(&mut self.state, state) == state;
        self.stalled = if is_stalled { self.stalled + gap } else { Duration::ZERO };
        let limit = match state.1 {
            Phase::Target => match header.short_limit.load(Relaxed) {
                0 => self.limits.time,
                short => Some(Duration::from_millis(short)),
            },
            Phase::CustomMutator => self.limits.time,
            Phase::SetUp | Phase::TearDown => self.limits.set_up,
            Phase::Engine | Phase::Finished => None,
        };
        limit.filter(|&limit| self.stalled >= limit).map(|limit| Detail::Time { limit })
    }
}

/// Has a worker that is held record its stack again and again, which shows the loop that it is in.
fn sample(header: &Header, worker: &Child, lasted: Duration) {
    let (samples, phase) = (&header.last_words.samples, header.phase());
    let (thread, started) = (worker.culprit(lasted), Instant::now());
    // A loop that sleeps goes round slowly.
    let slowly = (lasted / 2).min(MOST_FOR_SAMPLES) / SAMPLES as u32;
    let pause = if thread.is_sleeping { slowly } else { BETWEEN_SAMPLES };
    samples.clear();
    for taken in 0..SAMPLES {
        if matches!(phase, Phase::Engine | Phase::Finished) || !worker.sample(thread.id) {
            return;
        }
        loop {
            std::thread::sleep(BETWEEN_SAMPLES);
            if header.phase() != phase || started.elapsed() > 2 * MOST_FOR_SAMPLES {
                return;
            }
            if samples.count() > taken {
                break;
            }
        }
        std::thread::sleep(pause);
    }
}
