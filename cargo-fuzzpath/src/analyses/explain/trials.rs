//! The record of experiments. Each redraws one range of decisions, from the same series of futures.

use super::history::History;
use super::statistics::{Contrast, Rate};
use crate::common::oracle::Answer;
use std::collections::BTreeMap;
use std::ops::Range;

/// Runs an input, or gives `None` once the work has to stop.
pub type Ask<'a> = dyn FnMut(&[u8]) -> Option<Answer> + 'a;

/// The answers so far, by the range that was redrawn and then by future.
pub struct Trials<'a> {
    pub history: &'a History,
    answers: BTreeMap<(usize, usize), Vec<Answer>>,
}

impl<'a> Trials<'a> {
    /// A record with no experiments yet.
    pub fn new(history: &'a History) -> Self {
        Self { history, answers: BTreeMap::new() }
    }

    /// The experiment that keeps the first `kept` decisions.
    pub fn after(&self, kept: usize) -> Range<usize> {
        kept..self.history.len()
    }

    /// The experiment that changes nothing.
    pub fn unchanged(&self) -> Range<usize> {
        self.after(self.history.len())
    }

    /// Brings an experiment up to this many samples.
    pub fn sample(&mut self, ask: &mut Ask, redrawn: &Range<usize>, samples: usize) -> Option<()> {
        for future in self.answers(redrawn).len()..samples {
            let answer = ask(&self.history.variant(redrawn.clone(), future))?;
            self.answers.entry((redrawn.start, redrawn.end)).or_default().push(answer);
        }
        Some(())
    }

    fn answers(&self, redrawn: &Range<usize>) -> &[Answer] {
        self.answers.get(&(redrawn.start, redrawn.end)).map_or(&[], Vec::as_slice)
    }

    fn failures(&self, redrawn: &Range<usize>) -> impl ExactSizeIterator<Item = bool> + '_ {
        self.answers(redrawn).iter().map(|&answer| answer == Answer::SameFailure)
    }

    /// How often one experiment gave the failure.
    pub fn rate(&self, redrawn: &Range<usize>) -> Rate {
        let failures = self.failures(redrawn);
        Rate { samples: failures.len(), failures: failures.filter(|&failed| failed).count() }
    }

    /// How two experiments differ on the futures that both have.
    pub fn contrast(&self, first: &Range<usize>, second: &Range<usize>) -> Contrast {
        Contrast::of(self.failures(first).zip(self.failures(second)))
    }

    /// Every experiment with its answers, in order of its first decision.
    pub fn all(&self) -> impl Iterator<Item = (Range<usize>, &[Answer])> {
        self.answers.iter().map(|(&(start, end), answers)| (start..end, &answers[..]))
    }
}
