//! The third tier: small searches of their own, each among the inputs that take one hard-won edge.
//!
//! Each has a fresh and finer coverage, the [`Focus`]. So whatever is reached together with that edge is kept
//! and built on, and so is whatever comes nearer to meeting a comparison.

use super::evaluator::{Evaluator, Judgement};
use super::schedule::{Schedule, OVERHEAD};
use crate::base::rng::Rng;
use crate::executor::{Halt, Observe};
use crate::feedback::{Feature, Feedbacks, Focus};
use crate::input::corpus::Corpus;
use crate::input::trim::trim;
use crate::sys::counters::Hit;

/// An excursion ends after so many turns, or so many without a find, or when its inputs take so many bytes.
const MOST_TURNS: u32 = 2000;
const MOST_DRY_TURNS: u32 = 150;
const MOST_BYTES: usize = 1 << 20;
/// One excursion in this many starts from such an edge without being bound to it.
const UNBOUND: usize = 3;
/// One in this many is not about a change, if the corpus has come near one.
const UNAIMED: usize = 4;

/// How many members compete for a turn.
const RIVALS: usize = 8;
const RUNS_FOR_TRIMMING: usize = 8;

/// An input that was the first with a feature.
pub struct Member {
    pub input: Box<[u8]>,
    pub cost: u64,
    feature: Feature,
}

/// The inputs of the present excursion, and how it has gone.
#[derive(Default)]
pub struct Excursion {
    members: Vec<Member>,
    bytes: usize,
    turns: u32,
    dry_turns: u32,
    /// For each run that had a new edge, how many excursions have started from that.
    visits: Vec<u32>,
}

impl Excursion {
    /// The member to mutate next: of a few, the one whose feature is rarest for its cost.
    pub fn pick(
        &mut self,
        corpus: &Corpus,
        schedule: &Schedule,
        feedbacks: &mut Feedbacks,
        rng: &mut Rng,
    ) -> Option<&Member> {
        let is_over =
            self.turns > MOST_TURNS || self.dry_turns > MOST_DRY_TURNS || self.bytes > MOST_BYTES;
        if self.members.is_empty() || is_over {
            self.start(corpus, schedule, feedbacks, rng)?;
        }
        (self.turns, self.dry_turns) = (self.turns + 1, self.dry_turns + 1);
        let rivals = (0..RIVALS).filter_map(|_| rng.pick(&self.members));
        rivals.min_by_key(|it| {
            (u64::from(feedbacks.focus.count(it.feature)) + 8) * (it.cost + OVERHEAD)
        })
    }

    /// The later an edge was found, the harder it is to come by, and the likelier it is chosen.
    fn start(
        &mut self,
        corpus: &Corpus,
        schedule: &Schedule,
        feedbacks: &mut Feedbacks,
        rng: &mut Rng,
    ) -> Option<()> {
        let finds = &feedbacks.edges.finds;
        self.visits.resize(finds.len(), 0);
        let totals = finds.iter().zip(&self.visits).scan(0.0, |total, (&(_, run), visits)| {
            *total += (run as f64).powi(2) / f64::from(visits + 1);
            Some(*total)
        });
        let index = rng.weighted(&Vec::from_iter(totals));
        let edge = match schedule.aim.nearest > 0 && !rng.one_in(UNAIMED) {
            true => schedule.aim.pick(rng)?,
            false => finds.get(index).inspect(|_| self.visits[index] += 1)?.0,
        };
        let owner = &corpus.entries[schedule.owner(edge)?];
        feedbacks.focus.turn_to((!rng.one_in(UNBOUND)).then_some(edge));
        self.members = vec![Member { input: owner.input.clone(), cost: owner.cost, feature: 0 }];
        (self.bytes, self.turns, self.dry_turns) = (0, 0, 0);
        Some(())
    }

    /// Ends a turn: the inputs that were news to the focus are trimmed, and become members.
    pub fn keep(&mut self, evaluator: &mut Evaluator) -> Result<(), Halt> {
        evaluator.feedbacks.focus.is_on = false;
        for (mut input, feature) in std::mem::take(&mut evaluator.near_finds) {
            trim(&mut input, RUNS_FOR_TRIMMING, |candidate| {
                let is_accepted = evaluator.evaluate(candidate, Focus::observe())?.is_accepted;
                Ok::<_, Halt>(
                    is_accepted && evaluator.feedbacks.focus.is_in(feature, &evaluator.seen),
                )
            })?;
            evaluator.evaluate(&input, Focus::observe())?;
            (self.bytes, self.dry_turns) = (self.bytes + input.len() + size_of::<Member>(), 0);
            self.members.push(Member { input: input.into(), cost: evaluator.seen.cost, feature });
        }
        Ok(())
    }
}

/// Runs a mutant untraced, and observes whether it takes the excursion's edge.
pub fn look_for(edge: u32, evaluator: &mut Evaluator, mutant: &[u8]) -> Result<Judgement, Halt> {
    let wanted = &[Hit { edge, class: u8::MAX }];
    evaluator.feedbacks.focus.is_on = false;
    let judgement = evaluator.evaluate(mutant, Observe { wanted, ..Observe::default() })?;
    evaluator.feedbacks.focus.is_on = true;
    Ok(judgement)
}
