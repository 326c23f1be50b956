//! Mutation of plain bytes: stacks of small changes, chosen by what has paid so far.

mod bandit;
mod basic;
pub mod checksums;
mod fragments;
pub mod goals;
pub mod operands;
pub mod sums;
mod text;
pub mod wide;

use super::corpus::Corpus;
use super::dictionary::Dictionary;
use super::edit::replace;
use super::technique::{Technique, Techniques};
use crate::base::rng::Rng;
use crate::sys::trace::Trace;
use bandit::Bandit;
use std::ops::Range;

/// What a mutator works on and draws from.
pub struct Draft<'a> {
    pub input: &'a mut Vec<u8>,
    pub rng: &'a mut Rng,
    pub corpus: &'a Corpus,
    pub dictionary: &'a Dictionary,
    /// The comparisons of the input's parent.
    pub trace: &'a Trace,
    pub max_len: usize,
    /// Whether the result should be valid UTF-8.
    pub is_text: bool,
}

impl<'a> Draft<'a> {
    /// The index of a byte, unless there is none.
    fn index(&mut self) -> Option<usize> {
        (!self.input.is_empty()).then(|| self.rng.below(self.input.len()))
    }

    /// A place to insert at. The end is where a parser most often wants more.
    fn gap(&mut self) -> usize {
        let len = self.input.len();
        self.rng.below(len + 1 + len / 8).min(len)
    }

    /// A range of the input that is not empty, and most often short.
    fn range(&mut self) -> Option<Range<usize>> {
        range_within(self.input.len(), self.rng)
    }

    /// Another input from the corpus.
    pub fn other(&mut self) -> Option<&'a [u8]> {
        self.corpus.donor(self.rng)
    }

    fn insert(&mut self, bytes: &[u8]) {
        let at = self.gap();
        replace(self.input, at..at, bytes);
    }

    /// Writes over the input from some place on, past its end if need be.
    fn overwrite(&mut self, bytes: &[u8]) {
        let at = self.rng.below(self.input.len().saturating_sub(bytes.len()) + 1);
        replace(self.input, at..(at + bytes.len()).min(self.input.len()), bytes);
    }
}

/// A range within so many items that is not empty, and most often short.
pub fn range_within(len: usize, rng: &mut Rng) -> Option<Range<usize>> {
    let size = 1 + rng.skewed(len);
    let start = rng.below(len.checked_sub(size)? + 1);
    Some(start..start + size)
}

/// One kind of change. It returns `None` if it does not apply.
type Change = fn(&mut Draft) -> Option<()>;

// A word holds a bit for each change that went into a mutant.
const _: () = assert!(CHANGES.len() <= 64);

/// Each change, the technique that it belongs to, and its first weight for bytes and for text.
const CHANGES: &[(Change, Option<Technique>, [f32; 2])] = &[
    (basic::flip_bit, None, [2.0, 0.5]),
    (basic::set_byte, None, [4.0, 3.0]),
    (basic::nudge_integer, None, [2.0, 0.3]),
    (basic::set_integer, None, [3.0, 0.0]),
    (basic::insert_bytes, None, [2.0, 4.0]),
    (basic::insert_run, None, [1.0, 0.3]),
    (basic::extend, None, [2.0, 0.0]),
    (basic::randomize_range, None, [1.0, 0.2]),
    (basic::delete_range, None, [1.5, 1.5]),
    (basic::repeat_range, None, [1.0, 1.0]),
    (basic::insert_own_range, None, [1.0, 1.5]),
    (basic::overwrite_with_own_range, None, [1.0, 0.5]),
    (basic::insert_other_range, None, [1.5, 3.0]),
    (basic::overwrite_with_other_range, None, [2.0, 1.0]),
    (basic::insert_other, None, [1.0, 2.0]),
    (basic::cross_over, None, [1.5, 1.5]),
    (basic::put_word, None, [1.0, 1.5]),
    (basic::put_constant, Some(Technique::Words), [1.0, 0.3]),
    (basic::replace_operand, Some(Technique::Operands), [2.0, 1.5]),
    (text::put_character, Some(Technique::Text), [0.2, 1.5]),
    (text::nudge_character, Some(Technique::Text), [0.0, 0.5]),
    (text::put_number, Some(Technique::Text), [0.2, 0.7]),
    (fragments::replace_token, Some(Technique::Fragments), [0.2, 1.5]),
    (fragments::replace_span, Some(Technique::Fragments), [0.1, 1.0]),
    (fragments::wrap_span, Some(Technique::Fragments), [0.1, 0.5]),
    (fragments::insert_item, Some(Technique::Fragments), [0.1, 1.0]),
];

/// How many changes a stack has, and each depth's first weight.
const DEPTHS: [usize; 6] = [1, 2, 3, 5, 8, 16];
const DEPTH_WEIGHTS: [f32; 6] = [4.0, 4.0, 2.5, 1.5, 0.6, 0.2];

/// Makes mutants, and learns which changes and depths lead to finds.
pub struct ByteMutator {
    /// For bytes and for text.
    changes: [Bandit; 2],
    depths: Bandit,
    is_adaptive: bool,
    /// The choices behind the last mutant.
    last: (bool, u64, usize),
}

impl ByteMutator {
    pub fn new(techniques: Techniques) -> Self {
        let weights = |mode: usize| {
            CHANGES.iter().map(move |(_, technique, weights)| {
                if technique.is_none_or(|it| techniques.has(it)) {
                    weights[mode]
                } else {
                    0.0
                }
            })
        };
        Self {
            changes: [0, 1].map(|mode| Bandit::new(weights(mode))),
            depths: Bandit::new(DEPTH_WEIGHTS),
            is_adaptive: techniques.has(Technique::Adaptation),
            last: (false, 0, 0),
        }
    }

    /// Applies a stack of changes.
    #[inline]
    pub fn mutate(&mut self, draft: &mut Draft) {
        let depth = self.depths.choose(draft.rng);
        let used = self.apply(draft, DEPTHS[depth]);
        self.last = (draft.is_text, used, depth);
    }

    /// Applies one change.
    pub fn mutate_once(&mut self, draft: &mut Draft) {
        self.last = (draft.is_text, self.apply(draft, 1), 0);
    }

    /// Returns a bit for each kind of change that was used.
    #[inline]
    fn apply(&mut self, draft: &mut Draft, count: usize) -> u64 {
        let changes = &mut self.changes[usize::from(draft.is_text)];
        let (mut used, mut left) = (0, count);
        while left > 0 {
            let change = changes.choose(draft.rng);
            if CHANGES[change].0(draft).is_some() {
                draft.input.truncate(draft.max_len);
                used |= 1 << change;
                left -= 1;
            }
        }
        if draft.is_text {
            text::drop_invalid(draft.input);
        }
        used
    }

    /// Credits the choices behind the last mutant with a find.
    pub fn reward(&mut self, amount: f32) {
        let (is_text, used, depth) = self.last;
        if self.is_adaptive {
            self.depths.reward(depth, amount);
            for change in (0..CHANGES.len()).filter(|change| used & 1 << change != 0) {
                self.changes[usize::from(is_text)].reward(change, amount);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::corpus::Entry;

    fn for_many_drafts(mut check: impl FnMut(&mut Draft)) {
        let mut corpus = Corpus::default();
        for input in ["", "f(a, [1, 22], {b: \"é€\"});\nx = 3", "\u{10ffff}(("] {
            corpus.add(Entry { input: input.as_bytes().into(), cost: 1, ..Entry::default() }, true);
        }
        let dictionary = Dictionary::new(&[b"word".to_vec(), vec![0xff]]);
        let (mut rng, trace, mut input) = (Rng::new(1), Trace::default(), Vec::new());
        for round in 0..60_000 {
            if round % 8 == 0 {
                input = corpus.entries[round / 8 % 3].input.to_vec();
            }
            let (max_len, is_text) = (rng.skewed(300), rng.one_in(2));
            check(&mut Draft {
                input: &mut input,
                rng: &mut rng,
                corpus: &corpus,
                dictionary: &dictionary,
                trace: &trace,
                max_len,
                is_text,
            });
        }
    }

    #[test]
    fn mutants_keep_to_the_length_limit_and_text_stays_valid() {
        let mut mutator = ByteMutator::new(Techniques::default());
        for_many_drafts(|draft| {
            mutator.mutate(draft);
            assert!(draft.input.len() <= draft.max_len);
            assert!(!draft.is_text || std::str::from_utf8(draft.input).is_ok());
        });
    }

    #[test]
    fn replace_agrees_with_splice() {
        for_many_drafts(|draft| {
            let (range, with) = (draft.range().unwrap_or(0..0), vec![7; draft.rng.below(5)]);
            let mut expected = draft.input.clone();
            expected.splice(range.clone(), with.iter().copied());
            replace(draft.input, range, &with);
            assert_eq!(*draft.input, expected);
        });
    }
}
