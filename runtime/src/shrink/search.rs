//! Searches over one number that take few attempts whether the answer is near or far.

use super::subject::PassResult;

/// An attempt that depends on one number.
pub type Trial<'a, T> = &'a mut dyn FnMut(T) -> PassResult<bool>;

/// The largest amount up to `limit` that is accepted, or 0 after one attempt if 1 is not.
pub fn stretch(limit: usize, accept: Trial<usize>) -> PassResult<usize> {
    let mut good = 0;
    while good < limit {
        let next = (good * 2).clamp(1, limit);
        if !accept(next)? {
            let (good, bad) = (good as u128, next as u128);
            return Ok(bisect(good, bad, &mut |amount| accept(amount as usize))? as usize);
        }
        good = next;
    }
    Ok(good)
}

/// The accepted number nearest to `bad`, between `good` and `bad` in either order.
pub fn bisect(mut good: u128, mut bad: u128, accept: Trial<u128>) -> PassResult<u128> {
    while good.abs_diff(bad) > 1 {
        let middle = good.min(bad) + good.abs_diff(bad) / 2;
        if accept(middle)? {
            good = middle;
        } else {
            bad = middle;
        }
    }
    Ok(good)
}

/// The smallest accepted number that a search down from `start` finds.
pub fn descend(start: u128, accept: Trial<u128>) -> PassResult<u128> {
    for small in 0..start.min(3) {
        if accept(small)? {
            return Ok(small);
        }
    }
    if start <= 3 {
        return Ok(start);
    }
    let mut best = start;
    if accept(start / 2)? {
        let bits = u128::from(start.ilog2());
        best = start >> bisect(1, bits, &mut |shift| accept(start >> shift))?;
    }
    if !accept(best - 1)? {
        return Ok(best);
    }
    bisect(best - 1, best / 2, accept)
}
