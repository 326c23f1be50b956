//! The input that a turn works on.

use super::checksums;
use super::evaluator::{Judgement, Origin};
use super::state::State;
use crate::base::rng::Rng;
use crate::executor::{Halt, Observe};
use crate::feedback::Purpose;
use crate::input::layout::Layout;
use crate::input::technique::Technique;
use crate::sys::trace::{Trace, Tracing};

/// The input of the present turn, and what is known of it.
#[derive(Default)]
pub struct Parent {
    pub input: Vec<u8>,
    /// Its comparisons, or nothing if it was not studied this turn.
    pub trace: Trace,
    pub layout: Layout,
    /// Whether its mutants are kept valid UTF-8.
    pub is_text: bool,
    /// Whether its mutants have their checksums mended.
    pub is_sealed: bool,
}

impl Parent {
    /// Starts a turn on the input, which has so many ancestors.
    pub fn begin(&mut self, state: &mut State, ancestors: u32) -> Result<(), Halt> {
        state.evaluator.origin = Origin::Search { ancestors: ancestors + 1 };
        state.form.prepare_parent(&mut state.evaluator, &mut self.input)?;
        let text_chance = if state.corpus.is_text() { 0.97 } else { 0.5 };
        self.is_text = state.uses(Technique::Text)
            && state.rng.fraction() < text_chance
            && std::str::from_utf8(&self.input).is_ok();
        self.trace.numbers.clear();
        self.trace.texts.clear();
        self.layout.clear();
        self.is_sealed = false;
        Ok(())
    }

    /// Traces the input, and learns what its comparisons tell.
    pub fn study(&mut self, state: &mut State, is_fresh: bool) -> Result<(), Halt> {
        let outcome = state.evaluator.run(&self.input, Observe::traced(Tracing::Comparisons))?;
        state.evaluator.judge(&self.input, Purpose::Parent, outcome);
        if is_fresh && state.uses(Technique::Checksums) && !state.form.is_timeline() {
            state.seals.test_a_suspect(&mut state.evaluator, &self.input)?;
        }
        std::mem::swap(&mut self.trace, &mut state.evaluator.seen.trace);
        // Mending is slow, and some code runs before the checksum is checked.
        let chance = state.seals.checksums.worth() * if is_fresh { 1.0 } else { 0.5 };
        self.is_sealed = state.seals.hold_in(&self.trace) && state.rng.fraction() < chance;
        Ok(())
    }

    /// Runs an edited copy of the input, with its checksums mended if the input's are to be.
    pub fn run_edited(&self, state: &mut State, edited: &mut Vec<u8>) -> Result<Judgement, Halt> {
        edited.truncate(state.hard_max_len());
        match self.is_sealed {
            true => checksums::mend(state, edited),
            false => state.evaluator.evaluate(edited, Observe::default()),
        }
    }

    /// Changes one byte of a mutant. Returns where, and what was there.
    #[inline]
    pub fn change_one_byte(&self, mutant: &mut [u8], rng: &mut Rng) -> Option<(usize, u8)> {
        let (at, mask) = (rng.below(mutant.len()), if self.is_text { 0x7f } else { 0xff });
        Some((at, std::mem::replace(mutant.get_mut(at)?, rng.byte() & mask)))
    }
}
