//! Changes to a timeline, which keep its steps whole.

use super::format::{self, Layout, Tag, ARGUMENT_HEAD, HEADER, LONE, MAX_STEPS, OPEN};
use super::{add_future, add_seed};
use crate::base::rng::Rng;
use crate::input::bytes::{range_within, ByteMutator, Draft};
use crate::input::edit::replace;
use std::ops::Range;

/// One kind of change. It returns `None` if it does not apply.
type Change = fn(&mut StepMutator, &mut Draft, &mut ByteMutator) -> Option<()>;

/// Each change, as often as its weight.
const CHANGES: [Change; 20] = {
    use StepMutator as S;
    [
        S::extend,
        S::extend,
        S::rewind,
        S::insert_open,
        S::insert_open,
        S::insert_kind,
        S::insert_kind,
        S::delete,
        S::delete,
        S::repeat,
        S::repeat,
        S::borrow,
        S::borrow,
        S::shift,
        S::redraw,
        S::change_value,
        S::change_value,
        S::change_value,
        S::copy_value,
        S::copy_value,
    ]
};

/// The longest of the usual futures under a mood.
const MOODY_STEPS: usize = 512;

/// Makes mutants of timelines. It keeps its buffers, so that a mutant allocates nothing.
#[derive(Default)]
pub struct StepMutator {
    /// That of the draft, as each change finds it.
    layout: Layout,
    donor: Layout,
    /// What a change puts in.
    new: Vec<u8>,
    /// That of the futures that it makes for now.
    pub mood: Option<u32>,
}

impl StepMutator {
    /// Applies `count` changes to a draft that has a header. `bytes` changes single values.
    pub fn mutate(&mut self, draft: &mut Draft, bytes: &mut ByteMutator, count: usize) {
        let mut left = count;
        while left > 0 {
            self.layout.read(draft.input);
            self.new.clear();
            left -= CHANGES[draft.rng.below(CHANGES.len())](self, draft, bytes).map_or(0, |()| 1);
        }
        // Nothing shorter than this can hold too many steps.
        if draft.input.len() > draft.max_len.min(MAX_STEPS * format::STEP_HEAD) {
            self.layout.read(draft.input);
            let ends = self.layout.steps.iter().map(|step| step.bytes.end);
            let end = ends.take_while(|&end| end <= draft.max_len).last();
            draft.input.truncate(end.unwrap_or(HEADER.len().min(draft.max_len)));
        }
    }

    /// The bytes of some steps, or the place before one.
    fn span(&self, steps: Range<usize>) -> Range<usize> {
        let start = |index: usize| match index.checked_sub(1) {
            Some(before) => self.layout.steps[before].bytes.end,
            None => HEADER.len(),
        };
        start(steps.start)..start(steps.end)
    }

    /// A place between steps. The end, where the state is richest, is the likeliest.
    fn gap(&self, rng: &mut Rng) -> usize {
        let len = self.layout.steps.len();
        rng.below(len + 1 + len / 4).min(len)
    }

    fn put(&self, draft: &mut Draft, steps: Range<usize>) -> Option<()> {
        replace(draft.input, self.span(steps), &self.new);
        Some(())
    }

    fn put_anywhere(&self, draft: &mut Draft) -> Option<()> {
        let at = self.gap(draft.rng);
        self.put(draft, at..at)
    }

    /// Makes a future of some steps more than `least`. A mood takes a longer one to show.
    fn add_future(&mut self, least: usize, rng: &mut Rng) {
        let count = if self.mood.is_some() && rng.one_in(4) {
            1 + rng.below(MOODY_STEPS)
        } else {
            some_count(rng)
        };
        add_future(&mut self.new, least + count, self.mood, rng);
    }

    fn extend(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let len = self.layout.steps.len();
        self.add_future(0, draft.rng);
        self.put(draft, len..len)
    }

    fn rewind(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let len = self.layout.steps.len();
        let from = draft.rng.below(len);
        self.add_future(len - from, draft.rng);
        self.put(draft, from..len)
    }

    fn insert_open(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        add_future(&mut self.new, 1 + draft.rng.skewed(4), self.mood, draft.rng);
        self.put_anywhere(draft)
    }

    /// Many steps of one kind fill what a fair mix of kinds keeps nearly empty.
    fn insert_kind(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let kind = draft.rng.pick(&self.layout.steps).filter(|step| step.kind & LONE == 0)?.kind;
        for _ in 0..some_count(draft.rng) {
            format::begin_step(&mut self.new, kind, draft.rng.next() as u32);
            add_seed(&mut self.new, draft.rng);
            format::end_step(&mut self.new);
        }
        self.put_anywhere(draft)
    }

    fn delete(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let steps = range_within(self.layout.steps.len(), draft.rng)?;
        self.put(draft, steps)
    }

    fn repeat(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let steps = range_within(self.layout.steps.len(), draft.rng)?;
        for _ in 0..some_count(draft.rng).div_ceil(2 * steps.len()) {
            let from = (&draft.input[..], &self.layout);
            copy(from, steps.clone(), &self.layout, &mut self.new, draft.rng);
        }
        if draft.rng.one_in(2) {
            return self.put(draft, steps.end..steps.end);
        }
        self.put_anywhere(draft)
    }

    /// Inserts steps of another timeline, now and then all of them.
    fn borrow(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let other = draft.other()?;
        self.donor.read(other);
        let len = self.donor.steps.len();
        let steps = if draft.rng.one_in(3) { 0..len } else { range_within(len, draft.rng)? };
        copy((other, &self.donor), steps, &self.layout, &mut self.new, draft.rng);
        self.put_anywhere(draft)
    }

    /// Makes a step happen sooner or later.
    fn shift(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let index = draft.rng.below(self.layout.steps.len());
        let step = self.layout.steps.get(index)?;
        if step.kind & LONE != 0 {
            let label = nudged(step.label.into(), draft.rng) as u32;
            draft.input[step.bytes.start + 4..][..4].copy_from_slice(&label.to_le_bytes());
            return Some(());
        }
        self.new.extend_from_slice(&draft.input[step.bytes.clone()]);
        replace(draft.input, step.bytes.clone(), &[]);
        self.layout.read(draft.input);
        self.put_anywhere(draft)
    }

    /// Draws a step's arguments afresh, and perhaps its kind.
    fn redraw(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let index = draft.rng.below(self.layout.steps.len());
        let step = self.layout.steps.get(index)?;
        let kind = if draft.rng.one_in(2) { OPEN } else { step.kind };
        format::begin_step(&mut self.new, kind, step.label);
        add_seed(&mut self.new, draft.rng);
        format::end_step(&mut self.new);
        self.put(draft, index..index + 1)
    }

    fn change_value(&mut self, draft: &mut Draft, bytes: &mut ByteMutator) -> Option<()> {
        let argument = draft.rng.pick(&self.layout.arguments)?;
        let (whole, old) = (whole(&argument.value), &draft.input[argument.value.clone()]);
        let is_number = matches!(argument.tag, Tag::Unsigned | Tag::Signed);
        if !is_number && argument.tag != Tag::Bytes || draft.rng.one_in(4) {
            add_seed(&mut self.new, draft.rng);
            replace(draft.input, whole, &self.new);
            return Some(());
        }
        self.new.extend_from_slice(old);
        if is_number && draft.rng.one_in(2) {
            let number = nudged(format::number(argument.tag, old) as u64, draft.rng);
            self.new.iter_mut().zip(number.to_le_bytes()).for_each(|(to, from)| *to = from);
        } else {
            let is_text = !is_number && draft.rng.one_in(2) && std::str::from_utf8(old).is_ok();
            let max_len = (old.len() * 3 / 2 + 32).min(format::MAX_VALUE);
            let (input, rng) = (&mut self.new, &mut *draft.rng);
            bytes.mutate_once(&mut Draft { input, rng, max_len, is_text, ..*draft });
            if is_number {
                self.new.resize(old.len(), 0);
            }
        }
        set_value(draft.input, &argument.value, &self.new);
        Some(())
    }

    /// Faults tend to need the same key twice, which fair draws from a wide range never give.
    fn copy_value(&mut self, draft: &mut Draft, _: &mut ByteMutator) -> Option<()> {
        let arguments = &self.layout.arguments;
        let (to, needs_same_name) = (draft.rng.pick(arguments)?, !draft.rng.one_in(4));
        let (before, after) = arguments.split_at(draft.rng.below(arguments.len()));
        let from = after.iter().chain(before).find(|from| {
            (from.tag == to.tag && from.value != to.value)
                && (from.name == to.name || !needs_same_name && to.tag != Tag::Reference)
        })?;
        self.new.extend_from_slice(&draft.input[from.value.clone()]);
        set_value(draft.input, &to.value, &self.new);
        Some(())
    }
}

/// How many steps to add: a few, and now and then very many.
fn some_count(rng: &mut Rng) -> usize {
    let most = if rng.one_in(64) { MAX_STEPS } else { 48 };
    1 + rng.skewed(most)
}

fn nudged(number: u64, rng: &mut Rng) -> u64 {
    let by = 1 + rng.skewed(16) as u64;
    number.wrapping_add(if rng.one_in(2) { by } else { by.wrapping_neg() })
}

/// The argument that has its value here.
fn whole(value: &Range<usize>) -> Range<usize> {
    value.start - ARGUMENT_HEAD..value.end
}

fn set_value(input: &mut Vec<u8>, old: &Range<usize>, new: &[u8]) {
    input[old.start - 2..old.start].copy_from_slice(&(new.len() as u16).to_le_bytes());
    replace(input, old.clone(), new);
}

/// Appends copies of steps for the timeline `home`, under new labels. A copy uses the values that
/// the other copies make, or else those of `home`, or else any.
fn copy(
    (bytes, layout): (&[u8], &Layout),
    steps: Range<usize>,
    home: &Layout,
    out: &mut Vec<u8>,
    rng: &mut Rng,
) {
    let (steps, salt) = (&layout.steps[steps], rng.next() as u32);
    let has = |steps: &[format::StepSpan], label| steps.iter().any(|step| step.label == label);
    for step in steps {
        let label = if step.kind & LONE == 0 { step.label ^ salt } else { step.label };
        format::begin_step(out, step.kind, label);
        for argument in &layout.arguments[step.arguments.clone()] {
            let (tag, name, value) = (argument.tag, argument.name, &bytes[argument.value.clone()]);
            let id = format::number(tag, value) as u64;
            if tag == Tag::Reference && has(steps, (id >> 32) as u32) {
                format::write_argument(out, tag, name, &(id ^ u64::from(salt) << 32).to_le_bytes());
            } else if tag != Tag::Reference || has(&home.steps, (id >> 32) as u32) {
                format::write_argument(out, tag, name, value);
            } else {
                add_seed(out, rng);
            }
        }
        format::end_step(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::corpus::{Corpus, Entry};
    use crate::input::dictionary::Dictionary;
    use crate::input::steps::{decode, encode, tests::some_steps};
    use crate::input::technique::Techniques;
    use crate::sys::trace::Trace;

    #[test]
    fn mutants_are_whole_steps_within_the_limits() {
        let (mut rng, mut corpus) = (Rng::new(1), Corpus::default());
        for _ in 0..8 {
            let input = encode(&some_steps(&mut rng)).into();
            corpus.add(Entry { input, cost: 1, ..Entry::default() }, true);
        }
        let (mut steps, mut bytes) =
            (StepMutator::default(), ByteMutator::new(Techniques::default()));
        let (dictionary, mut changed) = (Dictionary::new(&[]), 0);
        for round in 0..3000 {
            let parent = &corpus.entries[round % 8].input;
            let (mut input, max_len) = (parent.to_vec(), HEADER.len() + rng.skewed(1 << 20));
            let draft = &mut Draft {
                input: &mut input,
                rng: &mut rng,
                corpus: &corpus,
                dictionary: &dictionary,
                trace: &Trace::default(),
                max_len,
                is_text: false,
            };
            steps.mutate(draft, &mut bytes, 1 + round % 4);
            assert!(input.len() <= max_len);
            assert_eq!(encode(&decode(&input)), input);
            changed += usize::from(input != **parent);
        }
        assert!(changed > 2700, "{changed}");
    }
}
