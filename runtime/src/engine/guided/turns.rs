//! A turn of each tier: one parent, and a batch of its mutants.

use super::super::path_tier::Member;
use super::super::probe;
use super::super::runner::Stopped;
use super::super::schedule::OVERHEAD;
use super::super::technique::Technique;
use super::Search;
use crate::sys::counters;
use crate::sys::trace::Detail;

/// One mutant in this many has all its edges counted, for the schedule.
const SAMPLING: usize = 48;
/// A parent that is not new is traced again about once in this many mutants.
const MUTANTS_PER_STUDY: usize = 384;
/// The share of the turns that go to entries with new edges, while any waits for its first.
const NEWCOMERS_SHARE: f64 = 0.6;
/// The fewest mutants in a turn.
const SHORTEST_TURN: usize = 16;

/// Where a run costs less than making a mutant, so many variants of one byte come nearly free.
fn free_variants(cost: u64) -> usize {
    (OVERHEAD / (cost + 14 + counters::edge_count() as u64 / 128)) as usize
}

impl Search<'_, '_> {
    /// Mutates an entry of the corpus, on bare counters.
    pub(super) fn corpus_turn(&mut self) -> Result<(), Stopped> {
        let Some((index, len)) = self.pick_entry() else {
            return Ok(());
        };
        let entry = &mut self.corpus.entries[index];
        let (cost, ancestors, mutants) =
            (entry.cost, entry.ancestors, entry.mutants..entry.mutants + len as u64);
        entry.mutants = mutants.end;
        (*entry.input).clone_into(&mut self.parent.input);
        self.begin_turn(ancestors);

        // Probing costs a traced run a byte, so it waits until as much has been spent on mutants.
        let input_len = self.parent.input.len();
        let probes = mutants.contains(&(8 * input_len as u64))
            && input_len <= probe::MAX_LEN
            && !self.corpus.is_text()
            && self.techniques.has(Technique::Probing);
        let is_fresh = mutants.start == 0;
        if is_fresh
            || probes
            || self.runner.checksums.are_known()
            || self.rng.below(MUTANTS_PER_STUDY) < len
        {
            self.study_parent(is_fresh)?;
            if self.techniques.has(Technique::Operands) && (is_fresh || self.rng.one_in(8)) {
                self.replace_operands(3 * len)?;
            }
            if probes {
                self.probe_operands()?;
            }
        }
        self.run_mutants(len, cost)
    }

    /// An entry and the length of its turn, unless it sits this one out.
    fn pick_entry(&mut self) -> Option<(usize, usize)> {
        let newcomer =
            if self.rng.fraction() < NEWCOMERS_SHARE { self.unvisited.pop() } else { None };
        let index = newcomer.unwrap_or_else(|| self.schedule.pick(&self.corpus, &mut self.rng));
        let entry = &self.corpus.entries[index];
        if newcomer.is_some() && self.rng.fraction() >= self.schedule.belief(entry.ancestors) {
            return None;
        }
        // An input too slow for even a short turn gets one only now and then.
        let len = self.schedule.turn_len(entry.cost);
        (self.rng.below(SHORTEST_TURN) <= len).then_some((index, len.max(SHORTEST_TURN)))
    }

    fn run_mutants(&mut self, count: usize, cost: u64) -> Result<(), Stopped> {
        let is_plain = !self.parent.is_sealed && self.takes_any_bytes();
        let variants = if is_plain { free_variants(cost) } else { 0 };
        for index in 0..count {
            self.mutate(false);
            let (finds, edges) = (self.runner.finds.len(), self.runner.edges);
            if index % SAMPLING == 0 {
                self.runner.survey(&self.mutant, None)?;
                self.schedule.sample(&self.runner.last_hits);
            } else {
                self.runner.run_edited(&self.mutant, self.parent.is_sealed)?;
            }
            if self.runner.finds.len() > finds {
                self.mutator.reward(if self.runner.edges > edges { 1.0 } else { 0.1 });
            }
            for _ in 0..variants {
                let Some((at, old)) = self.change_one_byte() else { break };
                self.runner.run(&self.mutant)?;
                self.mutant[at] = old;
            }
        }
        Ok(())
    }

    /// Returns where, and what was there.
    #[inline]
    fn change_one_byte(&mut self) -> Option<(usize, u8)> {
        let (at, mask) =
            (self.rng.below(self.mutant.len()), if self.parent.is_text { 0x7f } else { 0xff });
        Some((at, std::mem::replace(self.mutant.get_mut(at)?, self.rng.byte() & mask)))
    }

    /// Mutates gently with the gate open, and keeps mutants with new paths in the second tier.
    pub(super) fn path_turn(&mut self) -> Result<(), Stopped> {
        let member = if self.rng.one_in(4) { None } else { self.tier.pick(&mut self.rng) };
        let (input, cost, ancestors) = match member {
            Some(member) => (&*member.input, member.cost, member.ancestors),
            None => {
                let entry = &self.corpus.entries[self.schedule.pick(&self.corpus, &mut self.rng)];
                (&*entry.input, entry.cost, entry.ancestors)
            }
        };
        input.clone_into(&mut self.parent.input);
        self.begin_turn(ancestors);
        // A traced run takes about as long as three bare ones.
        let variants = free_variants(cost);
        for index in 0..self.schedule.turn_len(cost) * (variants + 1) / 3 {
            if index % (variants + 2) == 0 || !self.takes_any_bytes() {
                self.mutate(true);
            } else {
                self.mutant.clone_from(&self.parent.input);
                self.change_one_byte();
            }
            // Some runs also show the dictionary what only mutants are compared with.
            let learns = index % (8 * (variants + 2)) == 0 && self.techniques.has(Technique::Words);
            let is_accepted = self
                .runner
                .trace(&self.mutant, if learns { Detail::Comparisons } else { Detail::PathOnly })?;
            self.dictionary.learn(&self.runner.last_trace, &self.mutant);
            if is_accepted && self.tier.see(self.runner.last_trace.path) {
                self.offer_to_tier(ancestors + 1)?;
            }
        }
        Ok(())
    }

    /// Scores the mutant that was just traced by how rare its edges are for what it costs.
    fn offer_to_tier(&mut self, ancestors: u32) -> Result<(), Stopped> {
        let cost = self.runner.last_cost;
        self.runner.survey(&self.mutant, None)?;
        let worth =
            self.schedule.surprise(&self.runner.last_hits) * self.schedule.belief(ancestors) as f32;
        let score = worth / ((cost + OVERHEAD) as f32).powf(0.7);
        if self.tier.wants(score) {
            self.tier.add(Member { input: self.mutant[..].into(), cost, ancestors, score });
        }
        Ok(())
    }
}
