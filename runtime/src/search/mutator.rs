//! Makes mutants of a parent, in the way that the form of the inputs calls for.

use super::form::Form;
use super::parent::Parent;
use super::state::State;
use super::Task;
use crate::base::rng::Rng;
use crate::executor::Halt;
use crate::host::CustomMutation;
use crate::input::bytes::{ByteMutator, Draft};
use crate::input::layout::Spares;
use crate::input::steps::StepMutator;
use crate::input::technique::Technique;

/// How much a mutant may outgrow its parent, beyond half again. Long inputs are slow, and most of
/// their mutations are wasted.
const GROWTH: usize = 32;
/// One mutant in this many may be of any allowed length.
const LONG_MUTANTS: usize = 256;

/// While deaths are frequent, a mutant with more than a small risk has up to so many rivals, but for one in so many.
const SMALL_RISK: f32 = 0.01;
const RIVALS: usize = 12;
const UNSTEERED: usize = 64;

/// About how long a mood of the search lasts.
const MUTANTS_PER_MOOD: usize = 16;

/// The mutators for each form.
pub struct Mutator {
    bytes: ByteMutator,
    steps: StepMutator,
    spares: Spares,
    /// A buffer for the part of a mutant that is being changed.
    part: Vec<u8>,
}

impl Mutator {
    pub fn new(task: &Task) -> Self {
        Self {
            bytes: ByteMutator::new(task.tuning.techniques),
            steps: StepMutator::default(),
            spares: Spares::default(),
            part: Vec::new(),
        }
    }

    /// Makes a mutant by a stack of changes.
    #[inline(always)]
    pub fn mutate(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
    ) -> Result<(), Halt> {
        self.make(state, parent, mutant, false)?;
        if state.evaluator.feedbacks.hazards.is_alert() {
            self.steer(state, parent, mutant)?;
        }
        Ok(())
    }

    /// Puts the least risky of a few mutants in the place of one. Now and then that is left as it is.
    #[inline(never)]
    fn steer(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
    ) -> Result<(), Halt> {
        let risk = |state: &State, input: &[u8]| state.evaluator.feedbacks.hazards.risk(input);
        let (mut least, mut rival) = (risk(state, mutant), Vec::new());
        for _ in 0..if state.rng.one_in(UNSTEERED) { 0 } else { RIVALS } {
            if least <= SMALL_RISK {
                break;
            }
            self.make(state, parent, &mut rival, false)?;
            if risk(state, &rival) < least {
                least = risk(state, &rival);
                std::mem::swap(mutant, &mut rival);
            }
        }
        Ok(())
    }

    /// Makes a mutant by one change.
    pub fn mutate_gently(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
    ) -> Result<(), Halt> {
        self.make(state, parent, mutant, true)
    }

    /// Credits the choices behind the last mutant with a find.
    pub fn reward(&mut self, is_major: bool) {
        self.bytes.reward(if is_major { 1.0 } else { 0.1 });
    }

    #[inline(always)]
    fn make(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
        is_gentle: bool,
    ) -> Result<(), Halt> {
        mutant.clone_from(&parent.input);
        if state.form.is_timeline() {
            self.change_steps(state, parent, mutant, is_gentle);
            return Ok(());
        }
        let is_crossover = state.task.target.has_crossover && state.rng.one_in(8);
        if is_crossover || matches!(state.form, Form::Custom) {
            return self.make_by_target(state, parent, mutant, is_crossover);
        }
        let usual_len = (mutant.len() * 3 / 2 + GROWTH).min(state.max_len());
        let max_len = if state.rng.one_in(LONG_MUTANTS) { state.max_len() } else { usual_len };
        if !parent.layout.is_empty() && state.rng.one_in(2) {
            self.change_within_lengths(state, parent, mutant, max_len);
            return Ok(());
        }
        let draft = &mut draft(state, parent, mutant, max_len);
        if is_gentle {
            self.bytes.mutate_once(draft);
        } else {
            self.bytes.mutate(draft);
        }
        Ok(())
    }

    /// Changes what a length covers, and keeps that and all around it right.
    #[inline(never)]
    fn change_within_lengths(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
        max_len: usize,
    ) {
        let Self { bytes, spares, part, .. } = self;
        let region = match state.rng.below(8) {
            0..3 => parent.layout.change_records(mutant, part, spares, &mut state.rng),
            _ => {
                let region = parent.layout.some_region(&mut state.rng);
                mutant[region.range.clone()].clone_into(part);
                let room = (max_len + part.len()).saturating_sub(mutant.len());
                let draft = &mut Draft { is_text: false, ..draft(state, parent, part, room) };
                if draft.rng.one_in(2) {
                    bytes.mutate_once(draft)
                } else {
                    bytes.mutate(draft)
                }
                region
            }
        };
        parent.layout.replace(mutant, &region, part);
        mutant.truncate(state.max_len());
    }

    #[inline(never)]
    fn change_steps(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
        is_gentle: bool,
    ) {
        // Deep states need lopsided histories, so half the time new steps are of only some kinds.
        if state.uses(Technique::Swarm) && state.rng.one_in(MUTANTS_PER_MOOD) {
            self.steps.mood = state.rng.one_in(2).then(|| state.rng.next() as u32);
        }
        let count = if is_gentle { 1 } else { 1 + state.rng.skewed(4) };
        let max_len = state.hard_max_len();
        let mut draft = Draft { is_text: false, ..draft(state, parent, mutant, max_len) };
        self.steps.mutate(&mut draft, &mut self.bytes, count);
    }

    /// Uses the target's `fuzz_crossover!` or `fuzz_mutator!`, and lends it our own mutator.
    #[inline(never)]
    fn make_by_target(
        &mut self,
        state: &mut State,
        parent: &Parent,
        mutant: &mut Vec<u8>,
        is_crossover: bool,
    ) -> Result<(), Halt> {
        let max_len = state.max_len();
        let State { evaluator, rng, corpus, .. } = state;
        let (seed, other, rounds) =
            (rng.next() as u32, corpus.donor(rng), 1 + rng.skewed(3) as u32);
        let parents = is_crossover.then_some([&parent.input[..], other.unwrap_or_default()]);
        // The search must go the same way however often the target calls ours.
        let rng = &mut Rng::new(rng.next());
        let dictionary = &evaluator.feedbacks.comparisons.dictionary;
        let Parent { trace, .. } = parent;
        let ours = &mut |input: &mut Vec<u8>, max_len| {
            let is_text = false;
            let mut draft = Draft { input, rng, corpus, dictionary, trace, max_len, is_text };
            self.bytes.mutate_once(&mut draft);
        };
        evaluator.host.mutate(&CustomMutation { parents, rounds, seed, max_len }, mutant, ours)
    }
}

#[inline(always)]
fn draft<'a>(
    state: &'a mut State,
    parent: &'a Parent,
    input: &'a mut Vec<u8>,
    max_len: usize,
) -> Draft<'a> {
    let State { evaluator, rng, corpus, .. } = state;
    let dictionary = &evaluator.feedbacks.comparisons.dictionary;
    let Parent { trace, is_text, .. } = parent;
    Draft { input, rng, corpus, dictionary, trace, max_len, is_text: *is_text }
}
