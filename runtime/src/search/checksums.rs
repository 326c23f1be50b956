//! The runs that find a checksum, and those that mend one.

use super::evaluator::{Evaluator, Judgement};
use super::state::State;
use super::sums;
use crate::base::sorted::sort_by;
use crate::executor::{Halt, Observe};
use crate::feedback::Worth;
use crate::input::bytes::checksums::Suspect;
use crate::sys::trace::Tracing;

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
    let mut best = judgement;
    for round in 0..=state.checksums.most_in_an_input() {
        if judgement.worth > Worth::Nothing {
            state.checksums.record_find(round > 0);
            best = if judgement.worth >= best.worth { judgement } else { best };
        }
        if state.checksums.mend_one(input, &state.evaluator.seen.trace) {
            state.evaluator.normalize(input);
            judgement = state.evaluator.trace(input)?;
        } else if let Some(mended) = sums::mend_one(state, input)? {
            judgement = mended;
        } else {
            break;
        }
    }
    Ok(best)
}

/// Looks in the last trace, that of `input`, for a checksum. It leaves that trace in place.
pub fn discover(state: &mut State, input: &[u8]) -> Result<(), Halt> {
    let State { evaluator, checksums, .. } = state;
    let Some(suspect) = checksums.suspect(input, &evaluator.seen.trace) else { return Ok(()) };
    checksums.settle(&suspect, is_checksum(evaluator, input, &suspect)?);
    evaluator.trace(input).map(drop)
}

/// A checksum depends on many bytes, and a wrong one sends the target another way.
fn is_checksum(evaluator: &mut Evaluator, input: &[u8], suspect: &Suspect) -> Result<bool, Halt> {
    let path = evaluator.seen.trace.path;
    evaluator.evaluate(&suspect.falsified(input), Observe::traced(Tracing::PathOnly))?;
    if evaluator.seen.trace.path == path {
        return Ok(false);
    }
    let mut sums = vec![suspect.sum];
    for at in suspect.neighbours() {
        let mut edited = input.to_vec();
        edited.resize(edited.len().max(at + 1), 0);
        edited[at] ^= 1;
        evaluator.trace(&edited)?;
        sums.extend(suspect.operands(&evaluator.seen.trace));
    }
    sort_by(&mut sums, Ord::cmp);
    sums.dedup();
    // One that covers only a few bytes shows by how much each of those changes it.
    let scrambled = sums.iter().filter(|&sum| (sum ^ suspect.sum).count_ones() > 5);
    Ok(sums.len() > 4 || scrambled.count() > 1)
}
