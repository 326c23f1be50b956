//! Repeats a piece of an input until a limit is passed, or is seen to be out of reach.
//!
//! This takes a clock and huge inputs. So the supervisor does it, in processes of their own, and the search
//! takes the same steps up to the failure, if one comes.

use super::campaign::Campaign;
use super::ladder::{self, Gauge, Hope};
use super::plan::Plan;
use crate::base::Result;
use crate::common::failure::{Confirmation, Detail, Failure, Kind};
use crate::common::scaling::Resource;
use crate::executor::{Forked, Halt, Observation, Observe, Outcome, Usage};
use crate::input::ascii::make_ascii;
use crate::input::pump::Pump;
use crate::modes::context::Context;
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

/// The pumps that wait for their turn, and the time that others have had.
#[derive(Default)]
pub struct Pumps {
    /// The suspects, and the others.
    waiting: [VecDeque<Pump>; 2],
    spent: [Duration; 2],
    /// Whether the target cannot be started beside the search.
    is_broken: bool,
}

impl Pumps {
    /// Tries a pump, and returns false if none is due.
    pub fn try_next(
        &mut self,
        context: &Context,
        plan: &Plan,
        campaign: &mut Campaign,
    ) -> Result<bool> {
        for pump in campaign.take_pumps() {
            let queue = &mut self.waiting[usize::from(!pump.is_suspect())];
            queue.truncate(MOST_WAITING - 1);
            queue.push_back(pump);
        }
        let is_wanted = !campaign.is_over() && !campaign.has_failed() && !self.is_broken;
        let Some(pump) = is_wanted.then(|| self.next(campaign)).flatten() else { return Ok(false) };
        let (mut started, mut limits) = (Instant::now(), context.options.limits());
        if let Some(room) = context.options.room_in_container() {
            limits.memory =
                limits.memory.map(|it| it.min(room.saturating_sub(campaign.held_bytes())));
        }
        let climbed = campaign.aside(&mut |campaign| {
            started = Instant::now();
            climb(&pump, limits, &plan.tuning, campaign)
        });
        match climbed {
            Ok(Some(failure)) => campaign.admit(failure),
            Err(Halt::Broken(error)) => {
                let cause = error.lines().next().unwrap_or_default();
                context.reporter.warn(&format!("no long input is tried for its depth or cost, since in a second process {cause}"));
                self.is_broken = true;
            }
            _ => self.spent[usize::from(!pump.is_suspect())] += started.elapsed(),
        }
        Ok(true)
    }

    /// One that there is time for. A search that has used up its runs has time for every suspect.
    fn next(&mut self, campaign: &Campaign) -> Option<Pump> {
        let (elapsed, has_run_out) = (campaign.status().elapsed, !campaign.is_at_work());
        let is_due = [
            has_run_out || self.spent[0] < ADVANCE + elapsed.mul_f64(SHARES[0]),
            !has_run_out && self.spent[1] + ADVANCE / 10 < elapsed.mul_f64(SHARES[1]),
        ];
        self.waiting
            .iter_mut()
            .zip(is_due)
            .find_map(|(queue, is_due)| is_due.then(|| queue.pop_front())?)
    }
}

/// The new failure that a pump leads to, if any.
fn climb(
    pump: &Pump,
    limits: Limits,
    tuning: &Tuning,
    campaign: &mut Campaign,
) -> Result<Option<Failure>, Halt> {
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
    while let Some(times) = next.filter(|_| !campaign.is_over() && !campaign.has_failed()) {
        let (mut input, mut seen) = (pump.input(times), Observation::default());
        if tuning.only_ascii {
            make_ascii(&mut input);
        }
        let Some(outcome) = run(&mut executor, &input, &mut seen, campaign)? else { break };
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
    campaign: &mut Campaign,
) -> Result<Option<Outcome>, Halt> {
    let observe = Observe { usage: true, ..Observe::default() };
    let mut short_limit = campaign.short_limit();
    loop {
        let mut is_wanted = true;
        let outcome = executor.run_afresh(&mut [input].into_iter(), &observe, seen, &mut |slot| {
            campaign.tend_meanwhile();
            is_wanted = !campaign.has_failed();
            let limit = if is_wanted { short_limit.unwrap_or_default().as_millis() } else { 1 };
            slot.short_limit.store(limit as u64, Relaxed);
        });
        match outcome {
            _ if !is_wanted => return Ok(None),
            Ok(Outcome::Failed(failure)) if campaign.tally.knows(&failure) => return Ok(None),
            Ok(Outcome::Failed(failure))
                if failure.kind() == Kind::Timeout && short_limit.take().is_some() => {}
            outcome => return outcome.map(Some),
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
    // It has failed alone, but a busy machine can also pass the limit on time.
    let is_sure = failure.kind() != Kind::Timeout || processor.rise().is_some();
    let confirmation = if is_sure { Confirmation::Reproduced } else { Confirmation::Unchecked };
    Failure { scaling, confirmation, ..failure }
}
