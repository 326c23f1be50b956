//! Learns a parent's lengths, by the coverage that its variants lose.

use super::checksums;
use super::parent::Parent;
use super::stability::class_in;
use super::state::State;
use crate::executor::{Halt, Observe};
use crate::input::layout::Layout;
use crate::structure::influence::Influence;
use crate::structure::lengths::{self, Effort};
use crate::sys::trace::Tracing;

const MOST_RUNS: u64 = 256;

pub fn learn(state: &mut State, parent: &Parent, influence: &Influence) -> Result<Layout, Halt> {
    let started = state.evaluator.runs();
    let survey = |state: &mut State, mut input: Vec<u8>| {
        input.truncate(state.hard_max_len());
        if parent.is_sealed {
            checksums::mend(state, &mut input)?;
        }
        state.evaluator.evaluate(&input, Observe::survey(Some(Tracing::PathOnly)))
    };
    survey(state, parent.input.clone())?;
    let seen = &state.evaluator.seen;
    let (hits, steps) = (seen.all_hits.clone(), seen.trace.steps);
    // The edges that a run lacks or takes less often, and one more if it ends much sooner.
    lengths::learn(&parent.input, influence, Effort::Quick, &mut |input| {
        if state.evaluator.runs() - started > MOST_RUNS || state.evaluator.has_lost_much() {
            return Ok(None);
        }
        survey(state, input)?;
        let seen = &state.evaluator.seen;
        let lost = hits.iter().filter(|hit| class_in(&seen.all_hits, hit.edge) < hit.class).count();
        Ok(Some(lost + usize::from(seen.trace.steps * 10 < steps * 9)))
    })
}
