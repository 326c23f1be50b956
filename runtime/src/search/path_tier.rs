//! The second tier: inputs that are new only by their path.
//!
//! Exact paths explode, so this tier is bounded and disposable. When it is full it keeps the half
//! whose edges are most surprising together.

use crate::base::rng::Rng;
use crate::base::sorted::sort_by;

const MAX_MEMBERS: usize = 2048;
const MAX_BYTES: usize = 1 << 20;
/// How many members compete for a turn.
const RIVALS: usize = 8;

/// An input with a path of its own.
pub struct Member {
    pub input: Box<[u8]>,
    pub cost: u64,
    pub ancestors: u32,
    pub score: f32,
}

/// The members, and what the tier has yielded.
#[derive(Default)]
pub struct PathTier {
    members: Vec<Member>,
    bytes: usize,
    /// The lowest score that survived the last cull.
    bar: f32,
    /// Turns and their new edges, for the first tier and this one. Old turns fade.
    turns: [f64; 2],
    yields: [f64; 2],
    turns_since_edge: f64,
}

impl PathTier {
    /// Whether an input with this score would have survived the last cull.
    pub fn wants(&self, score: f32) -> bool {
        score >= self.bar
    }

    pub fn add(&mut self, member: Member) {
        self.bytes += member.input.len();
        self.members.push(member);
        if self.members.len() >= MAX_MEMBERS || self.bytes >= MAX_BYTES {
            sort_by(&mut self.members, |a, b| b.score.total_cmp(&a.score));
            self.members.truncate(self.members.len() / 2);
            self.bytes = self.members.iter().map(|member| member.input.len()).sum();
            self.bar = self.members.last().map_or(0.0, |member| member.score);
        }
    }

    /// The best of a few members. Its score then fades, since its edges are about to be less rare.
    pub fn pick(&mut self, rng: &mut Rng) -> Option<&Member> {
        let rivals = (0..self.members.len().min(RIVALS)).map(|_| rng.below(self.members.len()));
        let better =
            rivals.max_by(|&a, &b| self.members[a].score.total_cmp(&self.members[b].score))?;
        self.members[better].score *= 0.99;
        self.bar *= 0.999;
        Some(&self.members[better])
    }

    /// Records a turn of either tier, and whether it found a new edge.
    pub fn record_turn(&mut self, is_own: bool, has_paid: bool) {
        for tally in self.turns.iter_mut().chain(&mut self.yields) {
            *tally *= 0.9998;
        }
        self.turns[usize::from(is_own)] += 1.0;
        self.yields[usize::from(is_own)] += f64::from(has_paid);
        self.turns_since_edge = if has_paid { 0.0 } else { self.turns_since_edge + 1.0 };
    }

    /// From 0 to 1, by the turns since the last new edge. After `half` of them it is a half.
    pub fn dryness(&self, half: f64) -> f64 {
        self.turns_since_edge / (self.turns_since_edge + half)
    }

    /// This tier's share of the turns. It rises as new edges dry up, and follows what each tier
    /// has yielded.
    pub fn share(&self) -> f64 {
        let [first, own] =
            [0, 1].map(|tier| (self.yields[tier] + 1.0) / (self.turns[tier] + 100.0));
        let dryness = self.dryness(3000.0);
        ((own / (own + first)).powi(2) * 0.15 + 0.2 * dryness.powi(2)).max(0.01)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tier_stays_within_its_bounds_and_keeps_the_best() {
        let (mut rng, mut tier) = (Rng::new(1), PathTier::default());
        for index in 0..20_000 {
            let score = if index == 7 { 2.0 } else { rng.fraction() as f32 };
            tier.add(Member {
                input: vec![0; rng.skewed(50_000)].into(),
                cost: 1,
                ancestors: 0,
                score,
            });
            assert!(tier.members.len() < MAX_MEMBERS && tier.bytes < MAX_BYTES + 50_000);
        }
        assert!(tier.members.iter().any(|member| member.score == 2.0));
    }

    #[test]
    fn its_share_rises_as_edges_dry_up_and_falls_when_it_does_not_pay() {
        let share_after = |has_first_paid| {
            let mut tier = PathTier::default();
            (0..5000).for_each(|turn| {
                tier.record_turn(turn % 10 == 0, has_first_paid && turn % 10 == 1)
            });
            tier.share()
        };
        assert!(share_after(true) < 0.05 && share_after(false) > 0.1);
    }
}
