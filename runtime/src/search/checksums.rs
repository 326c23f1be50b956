//! Mends a mutant's checksums, and learns whether that pays.

use super::evaluator::Judgement;
use super::state::State;
use crate::executor::Halt;
use crate::feedback::Worth;

/// Runs an input until its checksums hold, or cannot be made to.
pub fn mend(state: &mut State, input: &mut [u8]) -> Result<Judgement, Halt> {
    let judgement = state.evaluator.trace(input)?;
    mend_after_run(state, input, judgement)
}

/// The same for an input whose comparisons were just traced. Gives the best judgement of its runs.
pub fn mend_after_run(
    state: &mut State,
    input: &mut [u8],
    mut judgement: Judgement,
) -> Result<Judgement, Halt> {
    let (State { seals, evaluator, rng, .. }, mut best) = (state, judgement);
    for round in 0..=seals.checksums.most_in_an_input() {
        if judgement.worth > Worth::Nothing {
            seals.checksums.record_find(round > 0);
            best = if judgement.worth >= best.worth { judgement } else { best };
        }
        let is_mended = seals.mend_one(evaluator, input, rng)?;
        let Some(mended) = evaluator.last_traced.filter(|_| is_mended) else { break };
        judgement = mended;
    }
    Ok(best)
}
