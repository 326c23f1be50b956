//! Looks for a piece of an input whose repeats deepen the stack, or make the work grow faster than the input.
//!
//! It stays within the usual length. The supervisor takes it from there.

use super::parent::Parent;
use super::schedule::OVERHEAD;
use super::state::State;
use super::Task;
use crate::base::hash::{digest, Seen};
use crate::common::scaling::{degree, Resource, Sample};
use crate::executor::{Halt, Observe};
use crate::host::Notice;
use crate::input::pump::Pump;
use crate::input::technique::Technique;
use crate::sys::trace::Tracing;

/// The share of the search's work that goes here, as a divisor.
const SHARE: u64 = 40;
/// The repeats of the first run. An edge of their loop is then taken 8 to 15 times, or more in an inner loop.
const FIRST_TIMES: u64 = 12;
const LEAST_CLASS: u8 = 16;
/// No more repeats are tried than this, and none after a run of so many branches.
const MOST_TIMES: u64 = 400;
const MOST_COST: u64 = 1 << 18;
/// One piece in this many is measured even if it repeats only edges that others did.
const UNREMARKABLE: usize = 16;
/// The smallest frame that a call leaves on the stack.
const FRAME: u64 = 16;
const MOST_SIMPLIFICATIONS: usize = 24;
/// The supervisor is told of no more.
const MOST_TOLD: usize = 4096;

/// What has been repeated so far, and what that has cost.
pub struct Pumper {
    /// For each edge, the classes of count that first runs have given it.
    classes: Vec<u8>,
    /// The kinds of growth that the supervisor has been told of.
    told: Seen,
    spent: u64,
}

/// What a run with some repeats took.
#[derive(Clone, Copy)]
struct Reading {
    times: u64,
    cost: u64,
    depth: u64,
}

impl Pumper {
    pub fn new(task: &Task) -> Self {
        Self { classes: vec![0; task.target.edge_limit], told: Seen::default(), spent: 0 }
    }

    /// Tries some pieces of a parent, if there is time.
    pub fn consider(&mut self, state: &mut State, parent: &Parent) -> Result<(), Halt> {
        let applies = state.uses(Technique::Pumping)
            && state.form.takes_any_bytes()
            && self.told.len() < MOST_TOLD;
        for _ in 0..4 {
            if !applies || self.spent >= state.scheduler.work / SHARE {
                break;
            }
            if let Some(pump) = Pump::of(&parent.input, &mut state.rng) {
                let lost = std::mem::take(&mut state.evaluator.lost);
                self.screen(state, pump)?;
                self.spent += std::mem::replace(&mut state.evaluator.lost, lost);
            }
        }
        Ok(())
    }

    /// `None` if the input is too long, or is not accepted.
    fn read(
        &mut self,
        state: &mut State,
        pump: &Pump,
        times: u64,
    ) -> Result<Option<Reading>, Halt> {
        if times > pump.most_times(state.max_len()) {
            return Ok(None);
        }
        let is_accepted =
            state.evaluator.measure(&pump.input(times), Observe::survey(Some(Tracing::Depth)))?;
        let seen = &state.evaluator.seen;
        self.spent += 4 * OVERHEAD + 3 * seen.cost;
        Ok(is_accepted.then_some(Reading { times, cost: seen.cost, depth: seen.trace.depth }))
    }

    fn screen(&mut self, state: &mut State, mut pump: Pump) -> Result<(), Halt> {
        let Some(first) = self.read(state, &pump, FIRST_TIMES)? else { return Ok(()) };
        let (mut is_new, mut kind) = (false, 0_u64);
        for hit in state.evaluator.seen.all_hits.iter().filter(|hit| hit.class >= LEAST_CLASS) {
            let known = &mut self.classes[hit.edge as usize];
            is_new |= *known & hit.class == 0;
            *known |= hit.class;
            kind = kind.wrapping_add(digest(&hit.edge.to_le_bytes()));
        }
        if !is_new && !state.rng.one_in(UNREMARKABLE) {
            return Ok(());
        }
        // Twice as many could take for ever, if the growth is exponential.
        let Some(half) = self.read(state, &pump, FIRST_TIMES / 2)? else { return Ok(()) };
        let mut readings = vec![half, first];
        while let Some(&[before, last]) = readings.last_chunk() {
            let is_steep = degree((before.times, before.cost), (last.times, last.cost)) > 3.5;
            if is_steep || last.cost > MOST_COST || 2 * last.times > MOST_TIMES {
                break;
            }
            let Some(next) = self.read(state, &pump, 2 * last.times)? else { break };
            readings.push(next);
        }
        judge(&mut pump, &readings);
        let kind = match &pump.depth {
            Some(depth) => (depth.to.1 - depth.from.1) / depth.from.0,
            None => kind ^ u64::from(pump.work.is_some()),
        };
        if (is_new || pump.is_suspect()) && (self.told.insert(kind) || is_new && pump.is_suspect())
        {
            let pump = self.simplify(state, pump)?;
            state.evaluator.host.tell(Notice::Pump(&pump));
        }
        Ok(())
    }

    /// Takes from a suspect what its growth does not need, so that a report names no more than the cause.
    fn simplify(&mut self, state: &mut State, mut pump: Pump) -> Result<Pump, Halt> {
        let (mut next, mut candidates) = (0, pump.simpler());
        for _ in 0..if pump.is_suspect() { MOST_SIMPLIFICATIONS } else { 0 } {
            let Some(mut simpler) = candidates.get(next).cloned() else { break };
            let mut readings = Vec::new();
            // Fewer repeats do for the stack.
            let most =
                if pump.work.is_some() { pump.times } else { pump.times.min(4 * FIRST_TIMES) };
            for times in [most / 4, most / 2, most] {
                readings.extend(self.read(state, &simpler, times)?);
            }
            judge(&mut simpler, &readings);
            let keeps = |old: &Option<_>, new: &Option<_>| old.is_none() || new.is_some();
            if keeps(&pump.depth, &simpler.depth) && keeps(&pump.work, &simpler.work) {
                (pump, candidates) = (simpler.clone(), simpler.simpler());
            } else {
                next += 1;
            }
        }
        Ok(pump)
    }
}

/// Notes what two or more readings show, each with twice the repeats of the one before.
fn judge(pump: &mut Pump, readings: &[Reading]) {
    let Some(&[before, last]) = readings.last_chunk() else { return };
    pump.times = last.times;
    if last.depth >= before.depth + FRAME * before.times {
        pump.depth = Some(pump.scaling(
            Resource::StackBytes,
            (before.times, before.depth),
            (last.times, last.depth),
        ));
    }
    let [from, to]: [Sample; 2] = [before, last].map(|it| (it.times, it.cost));
    // Where the work is linear, each doubling adds just twice what the last did.
    let is_rising = match readings.last_chunk() {
        Some([first, _, _]) => {
            to.1.saturating_sub(from.1) * 2 > from.1.saturating_sub(first.cost).max(from.0) * 5
        }
        None => degree(from, to) > 1.5,
    };
    pump.work = is_rising.then(|| pump.scaling(Resource::Branches, from, to));
}
