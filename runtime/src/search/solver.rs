//! Goes after a parent's unmet comparisons, one edit at a time.

use super::parent::Parent;
use super::state::State;
use super::{checksums, probe};
use crate::executor::{Halt, Observe};
use crate::input::bytes::goals::{Goal, Goals};
use crate::input::bytes::operands;
use crate::input::edit::Edit;
use crate::input::steps::edits;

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
        self.try_edits(state, parent)
    }

    /// Finds the bytes that feed each operand, and solves for them.
    pub fn probe_operands(&mut self, state: &mut State, parent: &Parent) -> Result<(), Halt> {
        let Parent { input, trace, .. } = parent;
        self.goals.choose(trace, &mut state.rng, &mut self.open_goals);
        probe::solve(&mut state.evaluator, input, trace, &self.open_goals, &mut self.edits)?;
        self.try_edits(state, parent)
    }

    fn try_edits(&mut self, state: &mut State, parent: &Parent) -> Result<(), Halt> {
        if state.form.is_timeline() {
            edits::fit_to_values(&parent.input, &self.open_goals, &mut self.edits);
        }
        for edit in self.edits.drain(..) {
            self.edited.clone_from(&parent.input);
            edit.apply(&mut self.edited, &mut state.rng, parent.is_text);
            self.edited.truncate(state.hard_max_len());
            if parent.is_sealed {
                checksums::mend(state, &mut self.edited)?;
            } else {
                state.evaluator.evaluate(&self.edited, Observe::default())?;
            }
        }
        Ok(())
    }
}
