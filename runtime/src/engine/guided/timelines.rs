//! Where the search for a timeline differs from that for bytes.

use super::super::goals::Goal;
use super::super::mutate::{Draft, StepMutator};
use super::super::operands::{Edit, Short};
use super::super::runner::{Find, Stopped};
use super::super::trim;
use super::Search;
use crate::sys::trace::MAX_TEXT;
use crate::timeline::format::{Layout, Tag, HEADER};
use crate::timeline::{self, Recorder};
use std::ops::Range;

/// What the search holds if its target takes a timeline.
pub struct Timelines {
    recorder: Recorder,
    mutator: StepMutator,
    layout: Layout,
}

impl Search<'_, '_> {
    /// Finds out whether the target takes a timeline. Holding the harness is not enough.
    pub(super) fn detect_timelines(&mut self) {
        if let Ok(Some(recorder)) = Recorder::new() {
            let (mutator, layout) = Default::default();
            self.timelines = Some(Timelines { recorder, mutator, layout });
            if self.pinned(HEADER).is_none() || self.runner.target.has_custom_mutator() {
                self.timelines = None;
            }
            // Loading takes the first waiting find for that of the input that it just ran.
            self.runner.finds.clear();
        }
    }

    /// Runs random timelines. They meet a shallow fault sooner than a corpus can be built.
    pub(super) fn start_timelines(&mut self) -> Result<(), Stopped> {
        let counts = [4, 16].into_iter().chain([128; 32]);
        for count in counts.filter(|_| self.timelines.is_some()) {
            let mut input = HEADER.to_vec();
            timeline::add_future(&mut input, count, &mut self.rng);
            input.truncate(self.hard_max_len);
            self.runner.run(&input)?;
        }
        Ok(())
    }

    /// Runs a timeline, and gives the steps that it took.
    fn pinned(&mut self, input: &[u8]) -> Option<Vec<u8>> {
        let recorder = &self.timelines.as_ref()?.recorder;
        recorder.listen(false);
        let outcome = self.runner.run(input);
        recorder.stop();
        outcome.ok()?;
        let gauges = self.runner.gauges();
        self.runner.observe(&|| {
            let program = recorder.take(input)?;
            match program.is_idle() {
                true => gauges.idle_timelines.add_one(),
                false => gauges.busy_timelines.add_one(),
            }
            Some(timeline::encode(&program.steps))
        })
    }

    /// Pins a find, so that it keeps its meaning when the target is edited.
    pub(super) fn pin_find(&mut self, find: &mut Find) {
        let pinned = self.pinned(&find.input);
        if let Some(pinned) = pinned.filter(|pinned| pinned.len() <= self.hard_max_len) {
            find.input = pinned;
        }
    }

    /// Pins the parent, so that its mutants can change single values. It ends up well formed.
    pub(super) fn pin_parent(&mut self) {
        if self.timelines.is_some() {
            let input = std::mem::take(&mut self.parent.input);
            let pinned = self.pinned(&input);
            self.parent.input =
                pinned.unwrap_or_else(|| timeline::encode(&timeline::decode(&input)));
        }
    }

    /// Deletes the steps that a find's news does not need.
    pub(super) fn trim_steps(&mut self, find: &mut Find, budget: usize) -> Result<(), Stopped> {
        let Some(Timelines { layout, .. }) = &mut self.timelines else { return Ok(()) };
        if !find.input.starts_with(HEADER) {
            return Ok(());
        }
        layout.read(&find.input);
        let mut steps: Vec<&[u8]> =
            layout.steps.iter().map(|step| &find.input[step.bytes.clone()]).collect();
        let joined = |steps: &[&[u8]]| [&HEADER[..], &steps.concat()].concat();
        trim::trim(&mut steps, budget, |steps| self.runner.has_hits(&joined(steps), &find.news))?;
        find.input = joined(&steps);
        self.pin_find(find);
        Ok(())
    }

    /// Changes the mutant by whole steps. False if the target takes no timeline.
    #[inline]
    pub(super) fn mutate_steps(&mut self, is_gentle: bool) -> bool {
        let Self { timelines, parent, rng, corpus, dictionary, mutant: input, .. } = self;
        let Some(timelines) = timelines else { return false };
        let count = if is_gentle { 1 } else { 1 + rng.skewed(4) };
        let (trace, elements, max_len) = (&parent.trace, &Default::default(), self.hard_max_len);
        let draft =
            &mut Draft { input, rng, corpus, dictionary, trace, elements, max_len, is_text: false };
        timelines.mutator.mutate(draft, &mut self.mutator, count);
        true
    }

    /// Drops the edits of a timeline that would change more than one of its values, and adds those
    /// that give a value the length that it was compared with.
    pub(super) fn keep_edits_within_values(&mut self) {
        let Some(Timelines { layout, .. }) = &mut self.timelines else { return };
        layout.read(&self.parent.input);
        self.edits.retain(|edit| {
            let Edit::Replace { at, len, with } = *edit else { return false };
            let index = layout.arguments.partition_point(|it| it.value.end < at + len);
            let argument = layout.arguments.get(index).filter(|it| it.tag != Tag::Reference);
            with.len() == len && argument.is_some_and(|it| it.value.start <= at)
        });
        for goal in self.open_goals.iter().filter(|goal| goal.width == 8) {
            let values = layout.arguments.iter().filter(|it| it.tag == Tag::Bytes);
            let edits = values.filter_map(|it| resized(&self.parent.input, it.value.clone(), goal));
            self.edits.extend(edits.take(2));
        }
    }
}

/// The edit that meets a goal, if that is about the length of the text in this value.
fn resized(input: &[u8], value: Range<usize>, goal: &Goal) -> Option<Edit> {
    let text = input[value.clone()].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let len = u16::try_from(goal.want).ok().filter(|&len| usize::from(len) + 2 <= MAX_TEXT)?;
    // Varied letters can be told apart when they turn up in the next comparison.
    let letters = (b'a'..=b'z').cycle().take(len.into());
    let new: Vec<u8> = len.to_le_bytes().into_iter().chain(letters).collect();
    let edit = Edit::Replace { at: value.start - 2, len: value.len() + 2, with: Short::new(&new) };
    (text.len() as u64 == goal.have).then_some(edit)
}
