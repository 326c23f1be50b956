//! How an input joins the corpus: from the disk, or as a find that is trimmed and saved.

use super::super::corpus::Entry;
use super::super::runner::{Find, Source, Stopped};
use super::super::technique::Technique;
use super::super::trim;
use super::Search;
use crate::events::Event;
use crate::inputs::{self, Listing};
use crate::sys::counters::Hit;
use crate::sys::trace::Detail;

impl Search<'_, '_> {
    /// Runs the stored inputs, and keeps those with news.
    pub(super) fn load(&mut self, stored: &Listing) -> Result<(), Stopped> {
        let mut unreadable = Vec::new();
        for (_, path) in &stored.files {
            match inputs::read(path) {
                Ok(input) => self.adopt(input)?,
                // A `cmin` beside this search may have removed it.
                Err(_) => unreadable.extend(path.exists().then(|| path.clone())),
            }
        }
        let is_first = self.runner.source == Source::Disk && !self.runner.is_following();
        if let Some(warning) = stored.warning(&unreadable).filter(|_| is_first) {
            Event::Warning(&warning).send();
        }
        self.runner.forecast.forget_loading(self.runner.runs());
        self.runner.gauges().is_loaded.set(1);
        Ok(())
    }

    /// Runs what other processes have found, and keeps those with news. No find may be waiting.
    pub(super) fn import(&mut self) -> Result<(), Stopped> {
        self.runner.source = Source::Elsewhere;
        while let Some(input) = self.runner.import() {
            self.adopt(input)?;
        }
        self.runner.source = Source::Search;
        Ok(())
    }

    fn adopt(&mut self, mut input: Vec<u8>) -> Result<(), Stopped> {
        input.truncate(self.hard_max_len);
        self.runner.ancestors = 0;
        self.runner.survey(&input, Some(Detail::PathOnly))?;
        if let Some(find) = self.runner.finds.pop_front() {
            self.add(find);
            self.publish();
        }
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
        if let Some(find) = self.backlog.pop_front() {
            self.keep(find)?;
        }
        while let Some(find) = self.runner.finds.pop_front() {
            if find.has_new_edge() {
                self.keep(find)?;
            } else {
                let at = self.backlog.partition_point(|it| it.input.len() <= find.input.len());
                self.backlog.insert(at, find);
            }
        }
        Ok(())
    }

    /// Saves, as they are, the finds that the end of the search left waiting.
    pub(super) fn save_the_rest(&mut self) {
        for find in std::mem::take(&mut self.runner.finds).iter().chain(&self.backlog) {
            self.runner.save(find);
        }
        self.publish();
    }

    fn keep(&mut self, mut find: Find) -> Result<(), Stopped> {
        if self.runner.runs() > self.freeze_after {
            self.runner.discard(&find);
            return Ok(());
        }
        self.runner.ancestors = find.ancestors;
        let is_worth_keeping = self.refine(&mut find);
        // A search that is stopped halfway through trimming still saves the find.
        match is_worth_keeping {
            Ok(false) => self.runner.discard(&find),
            _ => self.runner.save(&find),
        }
        if is_worth_keeping? {
            self.add(find);
        }
        Ok(())
    }

    /// Trims a find and surveys it. Returns false if its news is no merit of its own.
    fn refine(&mut self, find: &mut Find) -> Result<bool, Stopped> {
        self.pin_find(find);
        let knows_checksums = self.runner.checksums.are_known();
        let detail = if knows_checksums { Detail::Comparisons } else { Detail::PathOnly };
        let is_worth_keeping = self.confirm(find, detail)?;
        if find.news.is_empty() {
            return Ok(is_worth_keeping);
        }
        if self.has_drifted(find)? {
            return Ok(false);
        }
        let runner = &mut self.runner;
        // Only a custom mutator knows which bytes make a valid input.
        if !self.techniques.has(Technique::Trimming) || runner.target.has_custom_mutator() {
            return Ok(true);
        }
        let len = find.input.len();
        let is_sealed = runner.checksums.seal(&runner.last_trace)
            && self.rng.fraction() < runner.checksums.worth();
        let turn = self.schedule.turn_len(runner.last_cost);
        let budget = 8 + if find.has_new_edge() { turn * 3 / 2 } else { turn / 4 };
        // A binary format's other rare edges stay too, at any count: they are hard to win back.
        let rare = runner.last_hits.iter().filter(|hit| self.schedule.is_rare(hit.edge));
        if find.has_new_edge() && !self.corpus.is_text() {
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
        let has_new_edge = find.has_new_edge();
        let entry = Entry {
            input: find.input.into(),
            cost: self.runner.last_cost,
            ancestors: find.ancestors,
            mutants: 0,
        };
        let index = self.corpus.add(entry, has_new_edge);
        if find.is_accepted {
            self.schedule.add(&self.corpus, index, &self.runner.last_hits);
        }
        if has_new_edge {
            self.unvisited.push(index);
        }
        self.tier.see(self.runner.last_trace.path);
    }
}
