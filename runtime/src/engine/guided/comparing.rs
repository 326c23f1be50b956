//! The stages that go after the parent's unmet comparisons, one edit at a time.

use super::super::runner::Stopped;
use super::super::{operands, probe};
use super::Search;

impl Search<'_, '_> {
    /// Replaces operands where they occur, for about `budget` runs. The least tried goals go first.
    pub(super) fn replace_operands(&mut self, budget: usize) -> Result<(), Stopped> {
        let Self { parent, rng, edits, .. } = self;
        self.goals.text_edits(&parent.trace, &parent.input, rng, edits);
        self.goals.choose(&parent.trace, rng, &mut self.open_goals);
        self.open_goals.sort_unstable_by_key(|goal| goal.attempts);
        for goal in &self.open_goals {
            if edits.len() < budget {
                operands::number_edits(goal, &parent.input, rng, edits);
            }
        }
        self.try_edits()
    }

    /// Finds the bytes that feed each operand, and solves for them.
    pub(super) fn probe_operands(&mut self) -> Result<(), Stopped> {
        let Self { parent, runner, open_goals, .. } = self;
        self.goals.choose(&parent.trace, &mut self.rng, open_goals);
        probe::solve(runner, &parent.input, &parent.trace, open_goals, &mut self.edits)?;
        self.try_edits()
    }

    fn try_edits(&mut self) -> Result<(), Stopped> {
        self.keep_edits_within_values();
        for edit in self.edits.drain(..) {
            self.mutant.clone_from(&self.parent.input);
            edit.apply(&mut self.mutant, &mut self.rng, self.parent.is_text);
            self.mutant.truncate(self.hard_max_len);
            self.runner.run_edited(&self.mutant, self.parent.is_sealed)?;
        }
        Ok(())
    }
}
