//! How an input joins the corpus: as an import, or as a find that is trimmed and saved.

use super::checksums;
use super::evaluator::{Find, Origin};
use super::form::Form;
use super::stability::{self, Drift};
use super::state::State;
use crate::executor::{Halt, Observe, Steps};
use crate::host::{Notice, Source};
use crate::input::corpus::Entry;
use crate::input::steps::format::{is_text, HEADER};
use crate::input::technique::Technique;
use crate::input::{steps, trim};
use crate::sys::counters::Hit;
use crate::sys::trace::Tracing;
use std::collections::VecDeque;

/// The most known panics between two checks of what they have left behind.
const MOST_UNCHECKED: u64 = 1000;

/// The finds that are still to join.
#[derive(Default)]
pub struct Intake {
    /// Minor finds. One joins after each turn, the shortest first.
    backlog: VecDeque<Find>,
    drift: Drift,
    /// The count of recoveries at which the target is next checked.
    next_check: u64,
}

impl Intake {
    /// Runs the stored inputs, and keeps those with news.
    pub fn load(&mut self, state: &mut State) -> Result<(), Halt> {
        adopt_all(state, Source::Stored, !state.task.is_first)?;
        let evaluator = &mut state.evaluator;
        evaluator.feedbacks.edges.forget_loading(evaluator.runs());
        evaluator.host.tell(Notice::Loaded);
        Ok(())
    }

    /// Runs what other processes have found, and keeps those with news. No find may be waiting.
    pub fn import(&mut self, state: &mut State) -> Result<(), Halt> {
        adopt_all(state, Source::Shared, true)
    }

    /// Keeps what the first inputs found, and makes sure that there is something to mutate.
    pub fn keep_first_finds(&mut self, state: &mut State) -> Result<(), Halt> {
        self.keep_finds(state)?;
        match state.corpus.entries.last() {
            Some(entry) => stability::check(&mut state.evaluator, &entry.input),
            None => {
                add(state, Find::default());
                Ok(())
            }
        }
    }

    /// Keeps the major finds, those that trimming them turns up, and one of the backlog.
    pub fn keep_finds(&mut self, state: &mut State) -> Result<(), Halt> {
        if state.uses(Technique::Failing) {
            state.evaluator.observe_panics()?;
        }
        if state.evaluator.recoveries > self.next_check {
            stability::check_after_recovery(&mut state.evaluator, &state.corpus, &mut state.rng)?;
            let recoveries = state.evaluator.recoveries;
            self.next_check = recoveries + (recoveries / 2).min(MOST_UNCHECKED);
        }
        if let Some(find) = self.backlog.pop_front() {
            self.keep(state, find)?;
        }
        while let Some(find) = state.evaluator.finds.pop_front() {
            if find.is_major() {
                self.keep(state, find)?;
            } else {
                let at = self.backlog.partition_point(|it| it.input.len() <= find.input.len());
                self.backlog.insert(at, find);
            }
        }
        Ok(())
    }

    /// Saves, as they are, the finds that the end of the search left waiting.
    pub fn save_the_rest(&mut self, state: &mut State) {
        for find in std::mem::take(&mut state.evaluator.finds).iter().chain(&self.backlog) {
            state.evaluator.save(find);
        }
        state.publish();
    }

    fn keep(&mut self, state: &mut State, mut find: Find) -> Result<(), Halt> {
        if state.task.tuning.freeze_after.is_some_and(|runs| state.evaluator.runs() > runs) {
            state.evaluator.discard(&find);
            return Ok(());
        }
        state.evaluator.origin = Origin::Search { ancestors: find.ancestors };
        let is_worth_keeping = self.refine(state, &mut find);
        // A search that is stopped halfway through trimming still saves the find.
        match is_worth_keeping {
            Ok(false) => state.evaluator.discard(&find),
            _ => state.evaluator.save(&find),
        }
        if is_worth_keeping? {
            add(state, find);
        }
        Ok(())
    }

    /// Trims a find and surveys it. Returns false if its news is no merit of its own.
    fn refine(&mut self, state: &mut State, find: &mut Find) -> Result<bool, Halt> {
        pin(state, find)?;
        let tracing =
            if state.seals.are_known() { Tracing::Comparisons } else { Tracing::PathOnly };
        let is_worth_keeping = stability::confirm(&mut state.evaluator, find, tracing)?;
        // Trimming would take everything from an input whose new edges did not come again.
        if find.news.counts.is_empty() && (!is_worth_keeping || !find.news.edges.is_empty()) {
            return Ok(is_worth_keeping);
        }
        if self.drift.explains(&mut state.evaluator, &state.corpus, find)? {
            return Ok(false);
        }
        // Only a custom mutator knows which bytes make a valid input.
        if state.uses(Technique::Trimming) && !matches!(state.form, Form::Custom) {
            trim(state, find)?;
        }
        Ok(true)
    }
}

fn adopt_all(state: &mut State, source: Source, is_repeat: bool) -> Result<(), Halt> {
    let (origin, max_len) = (state.evaluator.origin, state.hard_max_len());
    state.evaluator.origin = Origin::Import { is_repeat };
    let asked_len = state.task.tuning.max_len.unwrap_or(usize::MAX);
    while let Some(mut input) = state.evaluator.host.import(source, asked_len)? {
        // What reads a text has edges of its own, which no mutant could take.
        if state.form.is_timeline() && is_text(&input) {
            state.evaluator.try_out(&input, Some(Steps::Choices))?;
            input = state.evaluator.seen.program(&input).map_or(input, |it| it.pinned());
        }
        // It is too long to mutate, but may fail only as a whole.
        if input.len() > max_len {
            state.evaluator.normalize(&mut input);
            state.evaluator.try_out(&input, None)?;
            input.truncate(max_len);
        }
        let mut has_died = false;
        if state.evaluator.evaluate(&input, Observe::survey(Some(Tracing::PathOnly)))?.is_failure
            && state.uses(Technique::Failing)
        {
            state.evaluator.observe_panics()?;
            has_died = state.evaluator.seen.all_hits.is_empty();
        }
        // Nothing is known of an input that died, so it is kept for what it may hold.
        let unknown = has_died.then(|| Find::failing(input));
        if let Some(find) = state.evaluator.finds.pop_front().or(unknown) {
            add(state, find);
            state.publish();
        }
    }
    state.evaluator.origin = origin;
    Ok(())
}

/// Pins a timeline, so that it keeps its meaning when the target is edited.
fn pin(state: &mut State, find: &mut Find) -> Result<(), Halt> {
    let pinned = state.form.pinned(&mut state.evaluator, &find.input)?;
    if let Some(pinned) = pinned.filter(|pinned| pinned.len() <= state.hard_max_len()) {
        find.input = pinned;
    }
    Ok(())
}

/// Cuts what its news does not need from a find, which must be the last input surveyed.
fn trim(state: &mut State, find: &mut Find) -> Result<(), Halt> {
    let (len, is_major, seen) = (find.input.len(), find.is_major(), &state.evaluator.seen);
    let is_sealed =
        state.seals.hold_in(&seen.trace) && state.rng.fraction() < state.seals.checksums.worth();
    let turn = state.scheduler.turn_len(seen.cost);
    let budget = 8 + if is_major { turn * 3 / 2 } else { turn / 4 };
    // A binary format's other rare edges stay too, at any count: they are hard to win back.
    if is_major && !state.corpus.is_text() {
        let rarity = &state.evaluator.feedbacks.rarity;
        let rare = seen.all_hits.iter().filter(|hit| rarity.is_rare(hit.edge));
        find.news.counts.extend(rare.map(|hit| Hit { class: u8::MAX, ..*hit }));
    }
    if !state.form.is_timeline() {
        trim_within_lengths(state, find, budget, is_sealed)?;
        let mut input = find.input.clone();
        let trimmed =
            trim::trim(&mut input, budget, |candidate| shows(state, candidate, find, is_sealed));
        find.set_input(input);
        trimmed?;
    } else if find.input.starts_with(HEADER) {
        // A long run has new counts too, which would keep all that follows a new state.
        let [first, end] = state.task.target.signals;
        let is_state = |edge: u32| (first..end).contains(&(edge as usize));
        if find.news.edges.iter().any(|&edge| is_state(edge)) {
            find.news.counts.retain(|hit| find.news.edges.contains(&hit.edge));
        }
        let is_as_good = &mut |candidate: &[u8]| state.evaluator.shows(candidate, find);
        find.input = steps::edits::trim(&find.input, budget, is_as_good)?;
        pin(state, find)?;
    }
    if find.input.len() < len {
        state.evaluator.evaluate(&find.input, Observe::survey(Some(Tracing::PathOnly)))?;
    }
    Ok(())
}

fn shows(
    state: &mut State,
    candidate: &mut [u8],
    find: &Find,
    is_sealed: bool,
) -> Result<bool, Halt> {
    if is_sealed {
        checksums::mend(state, candidate)?;
    }
    state.evaluator.shows(candidate, find)
}

/// Cuts from what each known length covers, and lowers that and those around it by as much.
fn trim_within_lengths(
    state: &mut State,
    find: &mut Find,
    budget: usize,
    is_sealed: bool,
) -> Result<(), Halt> {
    let (end, mut index) = (state.evaluator.runs() + budget as u64, 0);
    while let Some(region) =
        find.layout.tail_from_last(index).filter(|_| state.evaluator.runs() < end)
    {
        let (mut part, mut best) = (find.input[region.range.clone()].to_vec(), None);
        trim::trim(&mut part, budget / 2, |part| {
            let mut candidate = find.input.clone();
            find.layout.replace(&mut candidate, &region, part);
            let is_as_good = shows(state, &mut candidate, find, is_sealed)?;
            best = is_as_good.then_some(candidate).or(best.take());
            Ok::<_, Halt>(is_as_good)
        })?;
        best.into_iter().for_each(|input| find.set_input(input));
        index += 1;
    }
    Ok(())
}

/// Adds a find, which must be the last input surveyed.
fn add(state: &mut State, find: Find) {
    let (is_major, seen) = (find.is_major(), &state.evaluator.seen);
    let Find { input, ancestors, is_accepted, is_failing, layout, .. } = find;
    let entry = Entry {
        input: input.into(),
        cost: seen.cost,
        ancestors,
        is_failing,
        layout,
        ..Entry::default()
    };
    let index = state.corpus.add(entry, is_major);
    let hits = if is_accepted || is_failing { &seen.all_hits[..] } else { &[] };
    state.scheduler.add(&state.corpus, index, hits, is_major);
    state.evaluator.feedbacks.admit(seen);
}
