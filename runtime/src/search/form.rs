//! What a target's inputs are made of, which decides how they are mutated and trimmed.

use super::evaluator::Evaluator;
use crate::base::rng::Rng;
use crate::executor::{Halt, Observe, Steps};
use crate::host::{Capabilities, Figure, Figures};
use crate::input::steps::{self, format::HEADER};

/// The form of a target's inputs.
pub enum Form {
    Bytes,
    /// Whatever the target's own mutator makes.
    Custom,
    /// Steps. Of the timelines that were pinned, it counts those in which no step was ever enabled,
    /// and the others.
    Timeline {
        idle: usize,
        busy: usize,
    },
}

impl Form {
    /// Asks the target. That it holds the harness does not mean that it takes a timeline.
    pub fn detect(evaluator: &mut Evaluator, target: Capabilities) -> Result<Self, Halt> {
        let plain = if target.has_mutator { Self::Custom } else { Self::Bytes };
        if !target.has_harness {
            return Ok(plain);
        }
        // It is not judged, since nothing keeps it: its edges must be news for an input that is kept.
        evaluator.run(HEADER, Observe::steps(Steps::Choices))?;
        let is_timeline = evaluator.seen.program(HEADER).is_some() && !target.has_mutator;
        Ok(if is_timeline { Self::Timeline { idle: 0, busy: 0 } } else { plain })
    }

    #[inline]
    pub fn is_timeline(&self) -> bool {
        matches!(self, Self::Timeline { .. })
    }

    /// Whether a mutant may be made by changing any one byte.
    #[inline]
    pub fn takes_any_bytes(&self) -> bool {
        matches!(self, Self::Bytes)
    }

    /// Runs random timelines. They meet a shallow fault sooner than a corpus can be built.
    pub fn run_openings(
        &self,
        evaluator: &mut Evaluator,
        rng: &mut Rng,
        (max_len, has_moods): (usize, bool),
    ) -> Result<(), Halt> {
        let counts = [4, 16].into_iter().chain([128; 48]).filter(|_| self.is_timeline());
        for (index, count) in counts.enumerate() {
            let mood = (has_moods && index >= 18).then(|| rng.next() as u32);
            let mut input = HEADER.to_vec();
            steps::add_future(&mut input, count, mood, rng);
            input.truncate(max_len);
            evaluator.evaluate(&input, Observe::default())?;
        }
        Ok(())
    }

    /// Runs a timeline, and gives the steps that it took. Other inputs are not run.
    pub fn pinned(
        &mut self,
        evaluator: &mut Evaluator,
        input: &[u8],
    ) -> Result<Option<Vec<u8>>, Halt> {
        let Self::Timeline { idle, busy } = self else { return Ok(None) };
        evaluator.evaluate(input, Observe::steps(Steps::Choices))?;
        Ok(evaluator.seen.program(input).map(|program| {
            *if program.is_idle() { idle } else { busy } += 1;
            program.pinned()
        }))
    }

    /// Pins a timeline, so that its mutants can change single values. It ends up well formed.
    pub fn prepare_parent(
        &mut self,
        evaluator: &mut Evaluator,
        input: &mut Vec<u8>,
    ) -> Result<(), Halt> {
        if self.is_timeline() {
            let pinned = self.pinned(evaluator, input)?;
            *input = pinned.unwrap_or_else(|| steps::encode(&steps::decode(input)));
        }
        Ok(())
    }

    pub fn publish(&self, figures: &mut Figures) {
        if let Self::Timeline { idle, busy } = *self {
            figures.set(Figure::IdleTimelines, idle);
            figures.set(Figure::BusyTimelines, busy);
        }
    }
}
