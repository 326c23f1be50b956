//! Gives out turns: one parent, from the corpus or the path tier, and a batch of its mutants.

use super::evaluator::Evaluator;
use super::path_tier::{Member, PathTier};
use super::schedule::{Schedule, OVERHEAD};
use super::Task;
use crate::base::rng::Rng;
use crate::executor::{Halt, Observe};
use crate::feedback::Feedbacks;
use crate::input::corpus::Corpus;
use crate::input::technique::Technique;
use crate::sys::counters::Hit;

/// The share of the turns that go to major finds, while any waits for its first.
const NEWCOMERS_SHARE: f64 = 0.6;
/// The fewest mutants in a turn.
const SHORTEST_TURN: usize = 16;

/// Where a turn's parent is from.
#[derive(Clone, Copy, PartialEq)]
pub enum Tier {
    /// Its mutants run on bare counters. So many were made of it in earlier turns.
    Corpus { earlier_mutants: u64 },
    /// Its mutants are gentle and traced, and may join the path tier.
    Paths,
    /// The entry that was picked sits this turn out.
    Nobody,
}

/// What is to be done with one parent.
pub struct Turn {
    pub tier: Tier,
    pub ancestors: u32,
    /// How many mutants to make.
    pub len: usize,
    /// Where a run costs less than making a mutant, so many variants of one byte come nearly free.
    pub variants: usize,
    edges_before: usize,
}

/// Who has a claim to a turn.
pub struct Scheduler {
    schedule: Schedule,
    tier: PathTier,
    /// Entries for major finds that have not had their first turn.
    newcomers: Vec<usize>,
    uses_paths: bool,
    /// What scanning the counters costs, in branches.
    scan_cost: u64,
}

impl Scheduler {
    pub fn new(task: &Task) -> Self {
        Self {
            schedule: Schedule::new(task),
            tier: PathTier::default(),
            newcomers: Vec::new(),
            uses_paths: task.tuning.techniques.has(Technique::Paths),
            scan_cost: 14 + task.target.edges as u64 / 128,
        }
    }

    /// Notes a new entry of the corpus, and its hits if the target accepted it.
    pub fn add(&mut self, corpus: &Corpus, index: usize, hits: &[Hit], is_major: bool) {
        self.schedule.add(corpus, index, hits);
        self.newcomers.extend(is_major.then_some(index));
    }

    /// How many mutants to make of an input of this cost in one turn.
    pub fn turn_len(&self, cost: u64) -> usize {
        self.schedule.turn_len(cost)
    }

    /// The next turn. Its parent is copied to `parent`.
    pub fn pick(
        &mut self,
        corpus: &mut Corpus,
        feedbacks: &Feedbacks,
        rng: &mut Rng,
        parent: &mut Vec<u8>,
    ) -> Turn {
        let edges_before = feedbacks.edges.reached();
        let scan_cost = self.scan_cost;
        let variants = |cost: u64| (OVERHEAD / (cost + scan_cost)) as usize;
        if self.uses_paths && rng.fraction() < self.tier.share() {
            let member = if rng.one_in(4) { None } else { self.tier.pick(rng) };
            let (input, cost, ancestors) = match member {
                Some(member) => (&*member.input, member.cost, member.ancestors),
                None => {
                    let entry = &corpus.entries[self.schedule.pick(corpus, &feedbacks.rarity, rng)];
                    (&*entry.input, entry.cost, entry.ancestors)
                }
            };
            input.clone_into(parent);
            // A traced run takes about as long as three bare ones.
            let len = self.schedule.turn_len(cost) * (variants(cost) + 1) / 3;
            return Turn {
                tier: Tier::Paths,
                ancestors,
                len,
                variants: variants(cost),
                edges_before,
            };
        }
        let Some((index, len)) = self.pick_entry(corpus, feedbacks, rng) else {
            return Turn { tier: Tier::Nobody, ancestors: 0, len: 0, variants: 0, edges_before };
        };
        let entry = &mut corpus.entries[index];
        let tier = Tier::Corpus { earlier_mutants: entry.mutants };
        entry.mutants += len as u64;
        (*entry.input).clone_into(parent);
        Turn { tier, ancestors: entry.ancestors, len, variants: variants(entry.cost), edges_before }
    }

    /// An entry and the length of its turn, unless it sits this one out.
    fn pick_entry(
        &mut self,
        corpus: &Corpus,
        feedbacks: &Feedbacks,
        rng: &mut Rng,
    ) -> Option<(usize, usize)> {
        let newcomer = if rng.fraction() < NEWCOMERS_SHARE { self.newcomers.pop() } else { None };
        let index = newcomer.unwrap_or_else(|| self.schedule.pick(corpus, &feedbacks.rarity, rng));
        let entry = &corpus.entries[index];
        if newcomer.is_some() && rng.fraction() >= self.schedule.belief(entry.ancestors) {
            return None;
        }
        // An input too slow for even a short turn gets one only now and then.
        let len = self.schedule.turn_len(entry.cost);
        (rng.below(SHORTEST_TURN) <= len).then_some((index, len.max(SHORTEST_TURN)))
    }

    /// Offers the path tier the mutant that was just traced. It is scored by how rare its edges are
    /// for what it costs.
    pub fn offer(
        &mut self,
        evaluator: &mut Evaluator,
        mutant: &[u8],
        ancestors: u32,
    ) -> Result<(), Halt> {
        let cost = evaluator.seen.cost;
        evaluator.evaluate(mutant, Observe::survey(None))?;
        let surprise = evaluator.feedbacks.rarity.surprise(&evaluator.seen.all_hits);
        let worth = surprise * self.schedule.belief(ancestors) as f32;
        let score = worth / ((cost + OVERHEAD) as f32).powf(0.7);
        if self.tier.wants(score) {
            self.tier.add(Member { input: mutant.into(), cost, ancestors, score });
        }
        Ok(())
    }

    /// Notes whether a turn has paid.
    pub fn end(&mut self, turn: &Turn, feedbacks: &Feedbacks) {
        let has_paid = feedbacks.edges.reached() > turn.edges_before;
        self.tier.record_turn(turn.tier == Tier::Paths, has_paid);
    }
}
