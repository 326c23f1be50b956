//! Gives out turns: one parent, from one of three tiers, and a batch of its mutants.

use super::evaluator::Evaluator;
use super::excursion::Excursion;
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
/// A find that pulls less than this towards a change gets no early turn.
const ASTRAY: f64 = 0.25;

/// One turn in this many goes to a stored input that fails, for up to so many mutants.
const AILING_TURNS: usize = 32;
const MOST_FOR_AILING: u64 = 4096;
/// The most that excursions get of the turns, for bytes and for text, and the turns without a new edge after
/// which they get half of that.
const EXCURSIONS_SHARE: [f64; 2] = [0.7, 0.1];
const DRY_TURNS: f64 = 500.0;
/// A turn ends early once its failures have cost as much as so many turns.
const MOST_LOST: u64 = 8;
/// The fewest mutants in a turn.
const SHORTEST_TURN: usize = 16;

/// Where a turn's parent is from.
#[derive(Clone, Copy, PartialEq)]
pub enum Tier {
    /// Its mutants run on bare counters. So many were made of it in earlier turns.
    Corpus { index: usize, earlier_mutants: u64 },
    /// Its mutants are gentle and traced, and may join the path tier.
    Paths,
    /// Its mutants are traced, and may join the excursion.
    Excursion,
}

/// What is to be done with one parent.
pub struct Turn {
    pub tier: Tier,
    pub ancestors: u32,
    /// How many mutants to make.
    pub len: usize,
    /// Where a run costs less than making a mutant, so many variants of one byte come nearly free.
    pub variants: usize,
}

/// Who has a claim to a turn.
pub struct Scheduler {
    schedule: Schedule,
    tier: PathTier,
    pub excursion: Excursion,
    /// Entries for major finds that have not had their first turn.
    newcomers: Vec<usize>,
    /// Entries that died unobserved, and have had no mutant yet that passed with news.
    ailing: Vec<usize>,
    /// What failures have cost in the turns of the other tiers, as an entry's debt.
    tier_debt: u64,
    pub turns: usize,
    /// About what those have taken, in branches.
    pub work: u64,
    /// How many edges were reached when the present turn began.
    edges_before: usize,
    /// Only bytes that may be cut anywhere allow that.
    pub makes_excursions: bool,
    steers: bool,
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
            ailing: Vec::new(),
            tier_debt: 0,
            turns: 0,
            work: 0,
            edges_before: 0,
            excursion: Excursion::default(),
            makes_excursions: false,
            steers: task.tuning.techniques.has(Technique::Steering),
            uses_paths: task.tuning.techniques.has(Technique::Paths),
            scan_cost: 14 + task.target.edges as u64 / 128,
        }
    }

    /// Notes a new entry of the corpus, and its hits if the target accepted it.
    pub fn add(&mut self, corpus: &Corpus, index: usize, hits: &[Hit], is_major: bool) {
        self.schedule.add(corpus, index, hits);
        let is_astray = self.nearest() > 0 && self.schedule.aim.pull_of_entry(index) < ASTRAY;
        self.newcomers.extend((is_major && !is_astray).then_some(index));
        self.ailing.extend((corpus.entries[index].is_failing && hits.is_empty()).then_some(index));
    }

    /// How near the corpus has come to a change.
    pub fn nearest(&self) -> u8 {
        self.schedule.aim.nearest
    }

    /// How many mutants to make of an input of this cost in one turn.
    pub fn turn_len(&self, cost: u64) -> usize {
        self.schedule.turn_len(cost)
    }

    /// What failures may cost before a turn ends.
    pub fn most_lost(&self) -> u64 {
        if self.steers {
            MOST_LOST * self.schedule.turn_cost()
        } else {
            u64::MAX
        }
    }

    /// The next turn. Its parent is copied to `parent`.
    pub fn pick(
        &mut self,
        corpus: &mut Corpus,
        feedbacks: &mut Feedbacks,
        rng: &mut Rng,
        parent: &mut Vec<u8>,
    ) -> Turn {
        loop {
            let (is_for_paths, dryness) = (
                self.uses_paths && rng.fraction() < self.tier.share(),
                self.tier.dryness(DRY_TURNS),
            );
            let excursions = EXCURSIONS_SHARE[usize::from(corpus.is_text())] * dryness;
            let is_for_excursion = self.makes_excursions && rng.fraction() < excursions;
            let turn = if !(is_for_paths || is_for_excursion)
                || repays(&mut self.tier_debt, self.schedule.turn_cost())
            {
                self.of_corpus(corpus, feedbacks, rng, parent)
            } else if is_for_paths {
                Some(self.of_paths(corpus, feedbacks, rng, parent))
            } else {
                self.of_excursion(corpus, feedbacks, rng, parent)
            };
            if let Some(turn) = turn {
                self.edges_before = feedbacks.edges.reached();
                return turn;
            }
        }
    }

    fn variants(&self, cost: u64) -> usize {
        (OVERHEAD / (cost + self.scan_cost)) as usize
    }

    fn of_corpus(
        &mut self,
        corpus: &mut Corpus,
        feedbacks: &Feedbacks,
        rng: &mut Rng,
        parent: &mut Vec<u8>,
    ) -> Option<Turn> {
        let (index, len) = self.pick_entry(corpus, feedbacks, rng)?;
        let entry = &mut corpus.entries[index];
        let tier = Tier::Corpus { index, earlier_mutants: entry.mutants };
        entry.mutants += len as u64;
        (*entry.input).clone_into(parent);
        Some(Turn { tier, ancestors: entry.ancestors, len, variants: self.variants(entry.cost) })
    }

    fn of_paths(
        &mut self,
        corpus: &Corpus,
        feedbacks: &Feedbacks,
        rng: &mut Rng,
        parent: &mut Vec<u8>,
    ) -> Turn {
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
        let variants = self.variants(cost);
        Turn {
            tier: Tier::Paths,
            ancestors,
            len: self.turn_len(cost) * (variants + 1) / 3,
            variants,
        }
    }

    fn of_excursion(
        &mut self,
        corpus: &Corpus,
        feedbacks: &mut Feedbacks,
        rng: &mut Rng,
        parent: &mut Vec<u8>,
    ) -> Option<Turn> {
        let member = self.excursion.pick(corpus, &self.schedule, feedbacks, rng)?;
        (*member.input).clone_into(parent);
        feedbacks.focus.is_on = true;
        // A run whose comparisons are traced takes about as long as four bare ones.
        let len = (self.schedule.turn_len(member.cost) / 4).max(SHORTEST_TURN);
        Some(Turn { tier: Tier::Excursion, ancestors: 0, len, variants: 0 })
    }

    /// An entry and the length of its turn, unless it sits this one out.
    fn pick_entry(
        &mut self,
        corpus: &mut Corpus,
        feedbacks: &Feedbacks,
        rng: &mut Rng,
    ) -> Option<(usize, usize)> {
        self.ailing.retain(|&index| corpus.entries[index].mutants < MOST_FOR_AILING);
        if !self.ailing.is_empty() && rng.one_in(AILING_TURNS) {
            let index = *rng.pick(&self.ailing)?;
            return Some((index, SHORTEST_TURN));
        }
        let newcomer = if rng.fraction() < NEWCOMERS_SHARE { self.newcomers.pop() } else { None };
        let index = newcomer.unwrap_or_else(|| self.schedule.pick(corpus, &feedbacks.rarity, rng));
        let entry = &mut corpus.entries[index];
        if repays(&mut entry.debt, self.schedule.turn_cost()) {
            return None;
        }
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

    /// Notes whether a turn has paid, and what its failures have cost.
    pub fn end(&mut self, turn: &Turn, corpus: &mut Corpus, feedbacks: &Feedbacks, lost: u64) {
        let has_paid = feedbacks.edges.reached() > self.edges_before;
        let debt = if self.steers { lost } else { 0 };
        match turn.tier {
            Tier::Corpus { index, .. } => {
                corpus.entries[index].debt += debt;
                self.ailing.retain(|&ailing| ailing != index || !has_paid);
            }
            Tier::Paths | Tier::Excursion => self.tier_debt += debt,
        }
        self.turns += 1;
        self.work += self.schedule.turn_cost();
        self.tier.record_turn(turn.tier == Tier::Paths, has_paid);
    }
}

/// Whether a debt is as large as a turn. If so, it is lowered by that, and the turn is to be sat out.
fn repays(debt: &mut u64, turn_cost: u64) -> bool {
    debt.checked_sub(turn_cost).map(|rest| *debt = rest).is_some()
}
