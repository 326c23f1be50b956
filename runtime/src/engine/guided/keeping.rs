//! How an input joins the corpus: from the disk, or as a find that is trimmed and saved.

use super::super::corpus::Entry;
use super::super::runner::{Find, Stopped};
use super::super::technique::Technique;
use super::super::trim;
use super::Search;
use crate::events::Event;
use crate::inputs::{self, Listing};
use crate::sys::counters::Hit;
use crate::sys::trace::Detail;
use std::collections::BTreeMap;

/// Finds whose only news is a hit count. They come in floods and matter less than new edges, so
/// one joins after each turn, the shortest first.
#[derive(Default)]
pub struct Backlog {
    finds: BTreeMap<(usize, u64), Find>,
    arrivals: u64,
}

impl Search<'_, '_> {
    /// Runs the stored inputs, and keeps those with news.
    pub(super) fn load(&mut self, stored: &Listing) -> Result<(), Stopped> {
        let mut unreadable = Vec::new();
        for (_, path) in &stored.files {
            let Ok(mut input) = inputs::read(path) else {
                unreadable.push(path.clone());
                continue;
            };
            input.truncate(self.hard_max_len);
            self.runner.survey(&input, Some(Detail::PathOnly))?;
            if let Some(find) = self.runner.finds.pop_front() {
                self.add(find);
                self.publish();
            }
        }
        if let Some(warning) = stored.warning(&unreadable) {
            Event::Warning(&warning).send();
        }
        self.runner.forecast.forget_loading(self.runner.runs());
        self.runner.gauges().is_loaded.set(1);
        Ok(())
    }

    /// A target with no coverage to speak of still needs something to mutate.
    pub(super) fn ensure_an_entry(&mut self) {
        if self.corpus.entries.is_empty() {
            self.add(Find::default());
        }
    }

    /// Keeps the finds with new edges, those that trimming them turns up, and one of the backlog.
    pub(super) fn keep_finds(&mut self) -> Result<(), Stopped> {
        if let Some((_, find)) = self.backlog.finds.pop_first() {
            self.keep(find)?;
        }
        while let Some(find) = self.runner.finds.pop_front() {
            if find.new_edges > 0 {
                self.keep(find)?;
            } else {
                self.backlog.arrivals += 1;
                self.backlog.finds.insert((find.input.len(), self.backlog.arrivals), find);
            }
        }
        Ok(())
    }

    /// Saves, as they are, the finds that the end of the search left waiting.
    pub(super) fn save_the_rest(&mut self) {
        for find in self.runner.finds.iter().chain(self.backlog.finds.values()) {
            self.store.save(find);
        }
        self.publish();
    }

    fn keep(&mut self, mut find: Find) -> Result<(), Stopped> {
        if self.runner.runs() > self.freeze_after {
            return Ok(());
        }
        self.runner.ancestors = find.ancestors;
        let is_worth_keeping = self.refine(&mut find);
        // A search that is stopped halfway through trimming still saves the find.
        if !matches!(is_worth_keeping, Ok(false)) {
            self.store.save(&find);
        }
        if is_worth_keeping? {
            self.add(find);
        }
        Ok(())
    }

    /// Trims a find and surveys it. Returns false if its only news was hit counts that did not
    /// come back, as happens with hash maps and caches.
    fn refine(&mut self, find: &mut Find) -> Result<bool, Stopped> {
        self.pin_find(find);
        let runner = &mut self.runner;
        let detail =
            if runner.checksums.are_known() { Detail::Comparisons } else { Detail::PathOnly };
        runner.survey(&find.input, Some(detail))?;
        let hits = &runner.last_hits;
        find.news.retain(|hit| {
            hits.binary_search_by_key(&hit.edge, |it| it.edge).is_ok_and(|at| hits[at] == *hit)
        });
        if find.news.is_empty() {
            return Ok(find.new_edges > 0);
        }
        // Only a custom mutator knows which bytes make a valid input.
        if !self.techniques.has(Technique::Trimming) || runner.target.has_custom_mutator() {
            return Ok(true);
        }
        let len = find.input.len();
        let is_sealed = runner.checksums.seal(&runner.last_trace)
            && self.rng.fraction() < runner.checksums.worth();
        let turn = self.schedule.turn_len(runner.last_cost);
        let budget = 8 + if find.new_edges > 0 { turn * 3 / 2 } else { turn / 4 };
        // A binary format's other rare edges stay too, at any count: they are hard to win back.
        let rare = runner.last_hits.iter().filter(|hit| self.schedule.is_rare(hit.edge));
        if find.new_edges > 0 && !self.corpus.is_text() {
            find.news.extend(rare.map(|hit| Hit { class: u8::MAX, ..*hit }));
        }
        if self.timelines.is_some() {
            self.trim_steps(find, budget)?;
        } else {
            trim::trim(&mut find.input, budget, |candidate| {
                if is_sealed {
                    runner.mend(candidate)?;
                }
                runner.has_hits(candidate, &find.news)
            })?;
        }
        if find.input.len() < len {
            self.runner.survey(&find.input, Some(Detail::PathOnly))?;
        }
        Ok(true)
    }

    /// Adds a find, which must be the last input surveyed.
    fn add(&mut self, find: Find) {
        self.max_len = self.max_len.max(find.input.len());
        let entry = Entry {
            input: find.input.into(),
            cost: self.runner.last_cost,
            ancestors: find.ancestors,
            mutants: 0,
        };
        let index = self.corpus.add(entry, find.new_edges > 0);
        if find.is_accepted {
            self.schedule.add(&self.corpus, index, &self.runner.last_hits);
        }
        if find.new_edges > 0 {
            self.unvisited.push(index);
        }
        self.tier.see(self.runner.last_trace.path);
    }
}
