//! Goes after a parent's unmet comparisons, one edit at a time.

use super::descent::Descent;
use super::parent::Parent;
use super::state::State;
use super::{lengths, probe};
use crate::executor::Halt;
use crate::input::bytes::goals::{Goal, Goals};
use crate::input::bytes::operands;
use crate::input::edit::Edit;
use crate::input::steps::edits;
use crate::input::technique::Technique;
use crate::structure::influence::{distance, Influence};
use crate::structure::levers;

/// The most goals of one parent that get a descent.
const DESCENTS: usize = 2;
const LONGEST_RESIZED: usize = 1024;

/// The comparisons that have been attempted. Its other fields are buffers.
#[derive(Default)]
pub struct Solver {
    goals: Goals,
    open_goals: Vec<Goal>,
    edits: Vec<Edit>,
    edited: Vec<u8>,
}

impl Solver {
    /// Replaces operands where they occur, for about `budget` runs. The least tried goals go first.
    pub fn replace_operands(
        &mut self,
        state: &mut State,
        parent: &Parent,
        budget: usize,
    ) -> Result<(), Halt> {
        let (rng, edits) = (&mut state.rng, &mut self.edits);
        self.goals.text_edits(&parent.trace, &parent.input, rng, edits);
        self.goals.choose(&parent.trace, rng, &mut self.open_goals);
        self.open_goals.sort_unstable_by_key(|goal| goal.attempts);
        for goal in &self.open_goals {
            if edits.len() < budget {
                operands::number_edits(goal, &parent.input, rng, edits);
            }
        }
        self.try_edits(state, parent)?;
        self.resize(state, parent)
    }

    /// Finds the bytes that feed each comparison, and from that solves them and learns sums and lengths.
    pub fn probe(&mut self, state: &mut State, parent: &mut Parent) -> Result<(), Halt> {
        let Parent { input, trace, .. } = &*parent;
        self.goals.choose(trace, &mut state.rng, &mut self.open_goals);
        let influence = Influence::of(&mut state.evaluator, input, trace, &mut (0..input.len()))?;
        for goal in &self.open_goals {
            probe::solve(input, trace, &influence, goal, &mut self.edits);
        }
        self.try_edits(state, parent)?;
        if !state.form.takes_any_bytes() {
            return Ok(());
        }
        if state.uses(Technique::Sums) {
            let State { seals, evaluator, rng, .. } = state;
            levers::discover(seals, evaluator, (input, trace), &influence, rng)?;
        }
        if state.uses(Technique::Descent) {
            self.descend(state, parent, &influence)?;
        }
        if state.uses(Technique::Lengths) {
            parent.layout = lengths::learn(state, parent, &influence)?;
        }
        self.resize(state, parent)
    }

    /// Goes after a few of the goals that several bytes feed, and each only a few times in all.
    fn descend(
        &mut self,
        state: &mut State,
        parent: &Parent,
        influence: &Influence,
    ) -> Result<(), Halt> {
        let mut left = DESCENTS;
        for goal in self.open_goals.iter().filter(|goal| influence.feeders[goal.index].len() > 1) {
            let (site, feeders) =
                (parent.trace.numbers[goal.index].site, &influence.feeders[goal.index]);
            let Some(gap) = distance(&parent.trace, site, goal) else { continue };
            let key = if goal.is_constant { goal.want } else { 0 };
            if left > 0 && self.goals.attempt_rarely(site, key, &mut state.rng) {
                left -= 1;
                let budget = 64 + 16 * feeders.len().min(32) as u64;
                Descent { goal, site, input: parent.input.clone(), gap }
                    .run(state, feeders, budget)?;
            }
        }
        Ok(())
    }

    fn try_edits(&mut self, state: &mut State, parent: &Parent) -> Result<(), Halt> {
        if state.form.is_timeline() {
            edits::fit_to_values(&parent.input, &self.open_goals, &mut self.edits);
        }
        for edit in self.edits.drain(..) {
            if state.evaluator.has_lost_much() {
                break;
            }
            self.edited.clone_from(&parent.input);
            edit.apply(&mut self.edited, &mut state.rng, parent.is_text);
            parent.run_edited(state, &mut self.edited)?;
        }
        Ok(())
    }

    /// Where a comparison is of a known length, gives what that covers the size that is wanted.
    fn resize(&mut self, state: &mut State, parent: &Parent) -> Result<(), Halt> {
        for goal in self.open_goals.iter().filter(|goal| {
            goal.want <= state.task.tuning.hard_max_len().min(LONGEST_RESIZED) as u64
        }) {
            for (region, more) in
                parent.layout.resizings(&parent.input, goal.have, goal.want).take(2)
            {
                let filler = Vec::from_iter((0..more).map(|_| state.rng.byte()));
                self.edited.clone_from(&parent.input);
                parent.layout.replace(&mut self.edited, &region, &filler);
                parent.run_edited(state, &mut self.edited)?;
                // Slices of equal length are then compared, often with no edge before that.
                state.evaluator.trace(&self.edited)?;
                self.goals.text_edits(
                    &state.evaluator.seen.trace,
                    &self.edited,
                    &mut state.rng,
                    &mut self.edits,
                );
                for edit in self.edits.drain(..) {
                    let mut edited = self.edited.clone();
                    edit.apply(&mut edited, &mut state.rng, false);
                    parent.run_edited(state, &mut edited)?;
                }
            }
        }
        Ok(())
    }
}
