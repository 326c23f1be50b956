//! The constants that the target compares its input with.

use super::{Feedback, Purpose, Run, Setup};
use crate::input::dictionary::Dictionary;
use crate::input::technique::Technique;

/// Learns words for the mutators. They are never news themselves.
pub struct Comparisons {
    pub dictionary: Dictionary,
    is_learning: bool,
}

impl Feedback for Comparisons {
    type News = ();

    fn new(setup: &Setup) -> Self {
        let is_learning = setup.techniques.has(Technique::Words);
        Self { dictionary: Dictionary::new(setup.words), is_learning }
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, (): &mut ()) {
        if matches!(run.purpose, Purpose::Parent | Purpose::Path) && self.is_learning {
            self.dictionary.learn(&run.seen.trace, run.input);
        }
    }
}
