//! Repeats a piece of an input until a limit is passed, or is seen to be out of reach.
//!
//! This takes a clock and huge inputs. So the supervisor does it, in processes of their own, and the search
//! goes the same way whatever comes of it.

use super::ladder::{self, Gauge, Hope};
use crate::base::Result;
use crate::common::failure::{Confirmation, Detail, Failure, Kind};
use crate::common::scaling::Resource;
use crate::executor::{Forked, Observation, Observe, Outcome, Usage};
use crate::input::ascii::make_ascii;
use crate::input::pump::Pump;
use crate::process::limits::Limits;
use crate::process::monitor::Output;
use crate::search::Tuning;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The shares of a search's time that may go to suspects, and to the other pumps.
const SHARES: [f64; 2] = [0.06, 0.01];
/// Suspects get so much besides.
const ADVANCE: Duration = Duration::from_millis(100);
const MOST_WAITING: usize = 256;
/// Code without coverage, such as `memmove`, is not counted. So every pump is timed between these lengths.
const TIMED_LENS: [usize; 2] = [8 << 10, 64 << 10];
/// The limits that are climbed towards where the user has set none. Passing them is no failure.
const OWN_LIMITS: (Duration, u64) = (Duration::from_secs(10), 2 << 30);

/// The search, as far as a climb has to mind it.
pub trait Surroundings {
    /// Does all that is due. Returns false if the present run is to be given up.
    fn tend(&mut self) -> bool;

    /// Whether no further run is to be begun.
    fn is_over(&self) -> bool;

    /// How long a run may last before it is checked for a known hang, if any is known.
    fn short_limit(&self) -> Option<Duration>;

    fn knows(&self, failure: &Failure) -> bool;
}

/// The pumps that wait for their turn, and the time that others have had.
#[derive(Default)]
pub struct Pumps {
    /// The suspects, and the others.
    waiting: [VecDeque<Pump>; 2],
    spent: [Duration; 2],
}

impl Pumps {
    pub fn add(&mut self, pump: Pump) {
        let queue = &mut self.waiting[usize::from(!pump.is_suspect())];
        if queue.len() == MOST_WAITING {
            queue.pop_back();
        }
        queue.push_back(pump);
    }

    /// One that there is time for, so long after the start. A search that has used up its runs has time for every suspect.
    pub fn next(&mut self, elapsed: Duration, has_run_out: bool) -> Option<Pump> {
        let is_due = [
            has_run_out || self.spent[0] < ADVANCE + elapsed.mul_f64(SHARES[0]),
            !has_run_out && self.spent[1] + ADVANCE / 10 < elapsed.mul_f64(SHARES[1]),
        ];
        self.waiting
            .iter_mut()
            .zip(is_due)
            .find_map(|(queue, is_due)| is_due.then(|| queue.pop_front())?)
    }

    /// Notes the time that a pump has taken in vain.
    pub fn charge(&mut self, pump: &Pump, since: Instant) {
        self.spent[usize::from(!pump.is_suspect())] += since.elapsed();
    }
}

/// The new failure that a pump leads to, if any.
pub fn climb(
    pump: &Pump,
    limits: Limits,
    tuning: &Tuning,
    search: &mut dyn Surroundings,
) -> Result<Option<Failure>> {
    let (time, memory) =
        (limits.time.unwrap_or(OWN_LIMITS.0), limits.memory.unwrap_or(OWN_LIMITS.1));
    let mut executor =
        Forked::new(Limits { time: Some(time), memory: Some(memory), ..limits }, Output::Capture)?;
    let mut gauges = [
        Gauge::new(Resource::Nanoseconds, time.as_nanos() as u64),
        Gauge::new(Resource::Nanoseconds, time.as_nanos() as u64),
        Gauge::new(Resource::MemoryBytes, memory.min(limits.allocation.unwrap_or(memory))),
    ];
    let hope = match pump {
        Pump { depth: Some(_), .. } => Hope::Depth,
        Pump { work: Some(_), .. } => Hope::Cost { until: u64::MAX },
        _ => Hope::Cost { until: pump.most_times(TIMED_LENS[1]) },
    };
    let (mut next, mut least_memory) = (Some(pump.times), None);
    let most = pump.most_times(tuning.hard_max_len());
    while let Some(times) = next.filter(|_| !search.is_over()) {
        let (mut input, mut seen) = (pump.input(times), Observation::default());
        if tuning.only_ascii {
            make_ascii(&mut input);
        }
        let Some(outcome) = run(&mut executor, &input, &mut seen, search) else { break };
        if let Outcome::Failed(failure) = outcome {
            let counts = match failure.detail {
                Some(Detail::Time { .. }) => limits.time.is_some(),
                Some(Detail::Memory { .. }) => limits.memory.is_some(),
                _ => !is_in_decoder(&failure),
            };
            return Ok(
                (counts && !failure.is_refusal()).then(|| explained(*failure, pump, &gauges))
            );
        }
        let held = executor.monitor.peak_bytes;
        // What the set-up holds is not the input's doing, but leaves it less.
        let least = *least_memory.get_or_insert(held);
        let added = held.saturating_sub(least) as f64 * memory as f64
            / memory.saturating_sub(least).max(1) as f64;
        let Usage { time, processor_time, largest_request } = seen.usage;
        let amounts = [
            processor_time.as_nanos() as u64,
            time.as_nanos() as u64,
            largest_request.max(added as u64),
        ];
        gauges
            .iter_mut()
            .zip(amounts)
            .for_each(|(gauge, amount)| gauge.samples.push((times, amount)));
        next = ladder::next(&gauges, hope, most);
        // Small steps would show only noise.
        let leap = pump.most_times(TIMED_LENS[0]).min(most);
        if pump.work.is_none() && ladder::is_safe(&gauges, leap) {
            next = next.map(|it| it.max(leap));
        }
    }
    Ok(None)
}

/// `None` if the run was given up, or fails in a known way.
fn run(
    executor: &mut Forked,
    input: &[u8],
    seen: &mut Observation,
    search: &mut dyn Surroundings,
) -> Option<Outcome> {
    let observe = Observe { usage: true, ..Observe::default() };
    let mut short_limit = search.short_limit();
    loop {
        let mut is_wanted = true;
        let outcome = executor.run_afresh(&mut [input].into_iter(), &observe, seen, &mut |slot| {
            is_wanted &= search.tend();
            let limit = if is_wanted { short_limit.unwrap_or_default().as_millis() } else { 1 };
            slot.short_limit.store(limit as u64, Relaxed);
        });
        match outcome.ok().filter(|_| is_wanted)? {
            Outcome::Failed(failure) if search.knows(&failure) => return None,
            Outcome::Failed(failure)
                if failure.kind() == Kind::Timeout && short_limit.take().is_some() => {}
            outcome => return Some(outcome),
        }
    }
}

/// Whether the stack ran out while `arbitrary` made a value of a recursive type, which is no fault of the code
/// under test.
fn is_in_decoder(failure: &Failure) -> bool {
    let is_decoder =
        |function: &String| function.contains("arbitrary::") || function.ends_with("::arbitrary");
    failure.kind() == Kind::StackOverflow && failure.identity.places.iter().any(is_decoder)
}

/// Adds to a failure how the cost grew that it is for.
fn explained(failure: Failure, pump: &Pump, [processor, clock, memory]: &[Gauge; 3]) -> Failure {
    let measured =
        |gauge: &Gauge| gauge.rise().map(|[from, to]| pump.scaling(gauge.resource, from, to));
    let scaling = match failure.kind() {
        Kind::StackOverflow => pump.depth.clone(),
        Kind::Timeout => {
            measured(processor).or_else(|| pump.work.clone()).or_else(|| measured(clock))
        }
        Kind::OutOfMemory => measured(memory),
        _ => None,
    };
    // It has failed alone, but a limit can also be passed by a busy machine.
    let confirmation =
        if scaling.is_some() { Confirmation::Reproduced } else { Confirmation::Unchecked };
    Failure { scaling, confirmation, ..failure }
}
