//! Goes after the comparisons that only breakpoints see.
//!
//! The compiler may leave no edge between several of them, so an edit that meets one is built on at once.

use super::parent::Parent;
use super::state::State;
use crate::base::hash::digest;
use crate::executor::{Halt, Observe};
use crate::feedback::Worth;
use crate::input::bytes::goals::Goals;
use crate::input::bytes::wide;
use crate::input::edit::{occurrences, Edit, Short};
use crate::input::steps;
use crate::input::technique::Technique;
use crate::sys::breakpoints::Hidden;
use crate::sys::trace::Tracing;

/// What a run with breakpoints costs beyond a traced one, and each stop, in branches.
const ARMING: u64 = 30_000;
const STOP: u64 = 1_500;
/// The share of the search's work that goes here, as a divisor, and what it gets in advance.
const SHARE: u64 = 25;
const ADVANCE: u64 = 2_000_000;
/// The most places at which one value is replaced, and the most comparisons that are met in a row.
const MOST_PLACES: usize = 8;
const LONGEST_CHAIN: usize = 16;

/// What has been attempted, and what that has cost.
#[derive(Default)]
pub struct Unmasker {
    goals: Goals,
    spent: u64,
}

impl Unmasker {
    /// Works on a parent if there is time. One that has just brought a new edge comes before others.
    pub fn consider(
        &mut self,
        state: &mut State,
        parent: &Parent,
        is_new: bool,
    ) -> Result<(), Halt> {
        let earned = state.scheduler.work / SHARE;
        let allowance = if is_new { earned + ADVANCE } else { earned / 4 };
        if self.spent >= allowance || !state.uses(Technique::Breakpoints) {
            return Ok(());
        }
        let seen = self.look(state, &parent.input)?;
        self.extend(state, parent, &parent.input, &seen, Chain::default())
    }

    /// Runs an input with breakpoints, and gives what they saw.
    fn look(&mut self, state: &mut State, input: &[u8]) -> Result<Vec<Hidden>, Halt> {
        state.evaluator.evaluate(input, Observe::traced(Tracing::Everything))?;
        let seen = &mut state.evaluator.seen;
        self.spent += ARMING + 3 * seen.cost + STOP * seen.trace.hidden.len() as u64;
        Ok(std::mem::take(&mut seen.trace.hidden))
    }

    /// Tries to meet each of an input's comparisons from some place on, and goes on from each success.
    fn extend(
        &mut self,
        state: &mut State,
        parent: &Parent,
        input: &[u8],
        seen: &[Hidden],
        chain: Chain,
    ) -> Result<(), Halt> {
        for (index, comparison) in
            seen.iter().enumerate().skip(chain.start).filter(|(_, it)| it.sides[0] != it.sides[1])
        {
            for side in 0..2 {
                let mut pairs = wide::replacements(comparison, side);
                pairs.retain(|[old, _]| occurrences(input, old).next().is_some());
                let (site, key) =
                    (comparison.site, digest(&comparison.sides[1 - side]) ^ chain.key);
                if pairs.is_empty()
                    || self.is_overspent(state)
                    || !self.goals.attempt_wide(site, key, &mut state.rng)
                {
                    continue;
                }
                for edit in edits(state, input, &pairs) {
                    let Some(edited) = self.try_edit(state, parent, input, edit)? else { continue };
                    let now = self.look(state, &edited)?;
                    let is_met = now.get(index).is_some_and(|it| {
                        it.site == site
                            && (it.is_float || it.sides[0] == it.sides[1])
                            && it != comparison
                    });
                    if is_met && chain.len < LONGEST_CHAIN {
                        self.extend(
                            state,
                            parent,
                            &edited,
                            &now,
                            Chain { start: index + 1, len: chain.len + 1, key },
                        )?;
                        if !comparison.is_float {
                            break;
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn is_overspent(&self, state: &State) -> bool {
        self.spent > state.scheduler.work / SHARE + 4 * ADVANCE || state.evaluator.has_lost_much()
    }

    /// Gives the edited input, unless it has had news or there is no time.
    fn try_edit(
        &mut self,
        state: &mut State,
        parent: &Parent,
        input: &[u8],
        edit: Edit,
    ) -> Result<Option<Vec<u8>>, Halt> {
        if self.is_overspent(state) {
            return Ok(None);
        }
        let mut edited = input.to_vec();
        edit.apply(&mut edited, &mut state.rng, parent.is_text);
        let judgement = parent.run_edited(state, &mut edited)?;
        Ok((judgement.worth < Worth::Major).then_some(edited))
    }
}

/// The comparisons that have been met on the way to an input.
#[derive(Clone, Copy, Default)]
struct Chain {
    /// The index of the comparison after the last.
    start: usize,
    len: usize,
    /// A hash of their values.
    key: u64,
}

/// Replacements of each pair's first by its second, at a few of the places where that occurs.
fn edits(state: &mut State, input: &[u8], pairs: &[[Short; 2]]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for &[old, with] in pairs {
        let count = occurrences(input, &old).count();
        let places = occurrences(input, &old).filter(|_| state.rng.below(count) < MOST_PLACES);
        edits.extend(places.map(|at| Edit::Replace { at, len: old.len(), with }));
    }
    if state.form.is_timeline() {
        steps::edits::fit_to_values(input, &[], &mut edits);
    }
    edits
}
