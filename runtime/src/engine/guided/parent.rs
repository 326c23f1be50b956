//! The input that a turn works on, and the making of its mutants.

use super::super::checksums;
use super::super::mutate::{Draft, Elements};
use super::super::rng::Rng;
use super::super::runner::Stopped;
use super::super::technique::Technique;
use super::Search;
use crate::sys::trace::{Detail, Trace};

/// How much a mutant may outgrow its parent, beyond half again. Long inputs are slow, and most of
/// their mutations are wasted.
const GROWTH: usize = 32;
/// One mutant in this many may be of any allowed length.
const LONG_MUTANTS: usize = 256;

/// The input of the present turn, and what is known of it.
#[derive(Default)]
pub struct Parent {
    pub input: Vec<u8>,
    /// Its comparisons, or nothing if it was not studied this turn.
    pub trace: Trace,
    elements: Elements,
    /// Whether its mutants are kept valid UTF-8.
    pub is_text: bool,
    /// Whether its mutants have their checksums mended.
    pub is_sealed: bool,
}

impl Search<'_, '_> {
    /// Starts a turn on `self.parent.input`.
    pub(super) fn begin_turn(&mut self, ancestors: u32) {
        self.runner.ancestors = ancestors + 1;
        self.pin_parent();
        let parent = &mut self.parent;
        let text_chance = if self.corpus.is_text() { 0.97 } else { 0.5 };
        parent.is_text = self.techniques.has(Technique::Text)
            && self.rng.fraction() < text_chance
            && std::str::from_utf8(&parent.input).is_ok();
        parent.trace.numbers.clear();
        parent.trace.texts.clear();
        parent.elements.forget_parent();
        parent.is_sealed = false;
    }

    /// Traces the parent, and learns what its comparisons tell.
    pub(super) fn study_parent(&mut self, is_fresh: bool) -> Result<(), Stopped> {
        let Self { parent, runner, rng, techniques, .. } = self;
        runner.trace(&parent.input, Detail::Comparisons)?;
        if is_fresh && techniques.has(Technique::Checksums) && self.timelines.is_none() {
            checksums::discover(runner, &parent.input)?;
        }
        std::mem::swap(&mut parent.trace, &mut runner.last_trace);
        if techniques.has(Technique::Words) {
            self.dictionary.learn(&parent.trace, &parent.input);
        }
        if techniques.has(Technique::Elements) && !parent.is_text {
            parent.elements.find(&parent.input, &parent.trace, rng);
        }
        // Mending is slow, and some code runs before the checksum is checked.
        let chance = runner.checksums.worth() * if is_fresh { 1.0 } else { 0.5 };
        parent.is_sealed = runner.checksums.seal(&parent.trace) && rng.fraction() < chance;
        Ok(())
    }

    /// Whether a mutant may be made by changing any one byte.
    pub(super) fn takes_any_bytes(&self) -> bool {
        self.timelines.is_none() && !self.runner.target.has_custom_mutator()
    }

    /// Makes a mutant of the parent: by one change if `is_gentle`, and else by a stack of them.
    #[inline]
    pub(super) fn mutate(&mut self, is_gentle: bool) {
        self.mutant.clone_from(&self.parent.input);
        if self.mutate_steps(is_gentle) {
            return;
        }
        if self.runner.target.has_custom_crossover() && self.rng.one_in(8) {
            return self.mutate_by_target(true);
        }
        if self.runner.target.has_custom_mutator() {
            return self.mutate_by_target(false);
        }
        let Self { parent, rng, corpus, dictionary, mutator, mutant: input, .. } = self;
        let usual_len = (input.len() * 3 / 2 + GROWTH).min(self.max_len);
        let max_len = if rng.one_in(LONG_MUTANTS) { self.max_len } else { usual_len };
        let Parent { trace, elements, is_text, .. } = parent;
        let draft = &mut Draft {
            input,
            rng,
            corpus,
            dictionary,
            trace,
            elements,
            max_len,
            is_text: *is_text,
        };
        if is_gentle {
            mutator.mutate_once(draft);
        } else {
            mutator.mutate(draft);
        }
    }

    /// Uses the target's `fuzz_crossover!` or `fuzz_mutator!`, and lends it our own mutator.
    fn mutate_by_target(&mut self, is_crossover: bool) {
        let Self { parent, rng, corpus, dictionary, mutator, mutant, max_len, .. } = self;
        let (seed, other, rounds) =
            (rng.next() as u32, corpus.donor(rng), 1 + rng.skewed(3) as u32);
        // The search must go the same way however often the target calls ours.
        let rng = &mut Rng::new(rng.next());
        let Parent { trace, elements, .. } = &*parent;
        let ours = &mut |input: &mut Vec<u8>, max_len| {
            mutator.mutate_once(&mut Draft {
                input,
                rng,
                corpus,
                dictionary,
                trace,
                elements,
                max_len,
                is_text: false,
            });
        };
        self.runner.mutate_by(mutant, &mut |target, mutant| {
            if is_crossover {
                target.custom_cross(
                    [&parent.input, other.unwrap_or_default()],
                    mutant,
                    *max_len,
                    seed,
                    ours,
                );
            } else {
                (0..rounds).for_each(|round| {
                    target.custom_mutate(mutant, *max_len, seed.wrapping_add(round), ours)
                });
            }
        });
    }
}
