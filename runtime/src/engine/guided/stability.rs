//! Edges that come and go between runs of one input, as clocks, counters, addresses and threads
//! make them do. They say nothing about an input, so they stop counting as news.

use super::super::runner::{Find, Stopped};
use super::Search;
use crate::sys::counters::Hit;
use crate::sys::trace::Detail;

/// An input is steady if this many runs agree, and else gets the most runs.
const AGREEING_RUNS: usize = 3;
const MOST_RUNS: usize = 8;
/// An input that takes a new edge in this many of those runs does more than stumble on it.
const OFTEN: usize = 3;
/// What a target sets up on first use can explain this many changes in what an input does.
const CHANGES_OF_SET_UP: u32 = 2;

fn class_in(hits: &[Hit], edge: u32) -> u8 {
    hits.binary_search_by_key(&edge, |hit| hit.edge).map_or(0, |at| hits[at].class)
}

impl Search<'_, '_> {
    /// Checks one entry, since a search that finds nothing would never learn that it is unstable.
    pub(super) fn check_stability(&mut self) -> Result<(), Stopped> {
        let Some(entry) = self.corpus.entries.last() else { return Ok(()) };
        let input = entry.input.clone();
        if self.runner.survey(&input, None)? {
            self.calibrate(&input, None)?;
        }
        Ok(())
    }

    /// Surveys a find, and leaves it the news that it gives every time. Returns whether it is worth
    /// keeping.
    pub(super) fn confirm(&mut self, find: &mut Find, detail: Detail) -> Result<bool, Stopped> {
        if !find.has_new_edge() {
            find.news.retain(|hit| !self.runner.is_unstable(hit.edge));
            if find.news.is_empty() {
                return Ok(false);
            }
        }
        let is_accepted = self.runner.survey(&find.input, Some(detail))?;
        let (runner, before) = (&self.runner, find.news.len());
        find.news.retain(|hit| {
            class_in(&runner.last_hits, hit.edge) == hit.class && !runner.is_unstable(hit.edge)
        });
        let is_in_doubt = is_accepted && find.news.len() < before;
        let runs =
            if is_in_doubt { self.calibrate(&find.input, Some(detail))? } else { Vec::new() };
        if runs.is_empty() {
            // An edge that only a first use takes, as in filling a cache, is still worth a file.
            return Ok(!find.news.is_empty() || find.has_new_edge());
        }
        find.news.retain(|hit| !self.runner.is_unstable(hit.edge));
        let mut is_worth_keeping = !find.news.is_empty();
        for &edge in &find.new_edges {
            let times = runs.iter().filter(|hits| class_in(hits, edge) != 0).count();
            is_worth_keeping |= times >= OFTEN;
            if times == runs.len() && self.runner.is_unstable(edge) {
                find.news.push(Hit { edge, class: u8::MAX });
            }
        }
        Ok(is_worth_keeping)
    }

    /// Runs the last input surveyed again, and discounts the edges that differ. Gives the hits of
    /// every run, unless they agree.
    fn calibrate(
        &mut self,
        input: &[u8],
        detail: Option<Detail>,
    ) -> Result<Vec<Vec<Hit>>, Stopped> {
        let (mut runs, mut is_steady) = (vec![self.runner.last_hits.clone()], true);
        for _ in 1..MOST_RUNS {
            if is_steady && runs.len() == AGREEING_RUNS {
                break;
            }
            if !self.runner.survey(input, detail)? {
                continue;
            }
            let hits = self.runner.last_hits.clone();
            for (these, those) in [(&hits, &runs[0]), (&runs[0], &hits)] {
                for hit in these.iter().filter(|hit| class_in(those, hit.edge) != hit.class) {
                    self.runner.discount(hit.edge);
                    is_steady = false;
                }
            }
            runs.push(hits);
        }
        Ok(if is_steady { Vec::new() } else { runs })
    }

    /// Whether an old input now gives a find's news too. The target has then drifted, too slowly
    /// for runs in a row to differ.
    pub(super) fn has_drifted(&mut self, find: &Find) -> Result<bool, Stopped> {
        let Some(oldest) = self.corpus.entries.first().filter(|_| find.has_new_edge()) else {
            return Ok(false);
        };
        if !self.runner.has_hits(&oldest.input, &find.news)? {
            return Ok(false);
        }
        self.drifts += 1;
        if self.drifts > CHANGES_OF_SET_UP {
            find.new_edges.iter().for_each(|&edge| self.runner.discount(edge));
        }
        Ok(self.drifts > CHANGES_OF_SET_UP)
    }
}
