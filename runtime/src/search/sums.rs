//! The runs that mend a sum through a lever.

use super::evaluator::Judgement;
use super::state::State;
use crate::executor::Halt;
use crate::input::bytes::sums::Lever;
use crate::sys::trace::{Numbers, Trace};

/// A carry that goes round takes a second pull.
const PULLS: usize = 2;

/// The sides of the first check at a site that fails, or else of the last.
pub fn check_at(trace: &Trace, site: u32) -> Option<[u64; 2]> {
    let mut checks = trace.numbers.iter().filter(|it| it.site == site).filter_map(Numbers::sides);
    checks.clone().find(|[have, want]| have != want).or_else(|| checks.next_back())
}

/// Pulls a lever until the check at a site passes. Gives the judgement of that run, which is the last.
pub fn pull(
    state: &mut State,
    input: &mut [u8],
    lever: &Lever,
    site: u32,
    mut check: [u64; 2],
) -> Result<Option<Judgement>, Halt> {
    for _ in 0..PULLS {
        let Some(()) = lever.pull(input, check) else { break };
        state.evaluator.normalize(input);
        let judgement = state.evaluator.trace(input)?;
        match check_at(&state.evaluator.seen.trace, site) {
            Some([have, want]) if have == want => return Ok(Some(judgement)),
            Some(now) if now != check => check = now,
            _ => break,
        }
    }
    Ok(None)
}

/// Mends the first sum that fails in the last trace, which is that of `input`, unless none does or it cannot.
pub fn mend_one(state: &mut State, input: &mut [u8]) -> Result<Option<Judgement>, Halt> {
    let failing =
        state.sums.checks(&state.evaluator.seen.trace).find(|(_, [have, want])| have != want);
    let Some((site, check)) = failing else { return Ok(None) };
    let count = state.sums.levers(site).len();
    // The one that worked last may lie on bytes that other code wants too.
    let first = if state.rng.one_in(8) { state.rng.below(count) } else { 0 };
    for index in [first, 1 + state.rng.below(count - 1)].into_iter().filter(|&index| index < count)
    {
        let (lever, mut mended) = (state.sums.levers(site)[index].clone(), input.to_vec());
        if let Some(judgement) = pull(state, &mut mended, &lever, site, check)? {
            input.copy_from_slice(&mended);
            state.sums.prefer(site, lever);
            return Ok(Some(judgement));
        }
    }
    Ok(None)
}
