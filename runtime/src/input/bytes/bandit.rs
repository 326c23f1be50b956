//! A choice among a few arms that leans towards those that have paid.

use crate::base::rng::Rng;

const TABLE: usize = 512;
/// The rewards between two updates of the table.
const REWARDS_PER_UPDATE: u32 = 32;

/// As many rewards as this must come in before they count for much against an arm's prior.
const DOUBT: f32 = 10.0;

#[derive(Clone, Copy)]
struct Arm {
    prior: f32,
    pulls: f32,
    rewards: f32,
}

/// Arms with weights that follow their rewards.
pub struct Bandit {
    arms: Vec<Arm>,
    /// Each arm's index, as often as its weight calls for. A choice is one look-up.
    table: [u8; TABLE],
    rewards: u32,
}

impl Bandit {
    pub fn new(priors: impl IntoIterator<Item = f32>) -> Self {
        let arms =
            priors.into_iter().map(|prior| Arm { prior, pulls: 0.0, rewards: 0.0 }).collect();
        let mut bandit = Self { arms, table: [0; TABLE], rewards: 0 };
        bandit.update();
        bandit
    }

    #[inline]
    pub fn choose(&self, rng: &mut Rng) -> usize {
        self.table[rng.next() as usize % TABLE].into()
    }

    pub fn reward(&mut self, arm: usize, amount: f32) {
        self.arms[arm].rewards += amount;
        self.rewards += 1;
        if self.rewards.is_multiple_of(REWARDS_PER_UPDATE) {
            self.update();
        }
    }

    fn update(&mut self) {
        // Finds grow rarer all the time. Counting each period as one pull, shared out among the
        // arms, keeps the long late periods from outweighing the others.
        for &arm in &self.table {
            self.arms[usize::from(arm)].pulls += f32::from(self.rewards > 0) / TABLE as f32;
        }
        let total = |part: fn(&Arm) -> f32| self.arms.iter().map(part).sum::<f32>();
        let mean = (total(|arm| arm.rewards) + 1.0) / (total(|arm| arm.pulls) + 1e-3);

        let weight = |arm: &Arm| {
            arm.prior
                * ((arm.rewards + DOUBT) / (arm.pulls * mean + DOUBT)).powi(2).clamp(0.15, 8.0)
        };
        let (sum, mut so_far, mut filled) = (self.arms.iter().map(weight).sum::<f32>(), 0.0, 0);
        for (index, arm) in self.arms.iter_mut().enumerate() {
            so_far += weight(arm);
            let end = ((so_far / sum * TABLE as f32).round() as usize).min(TABLE);
            self.table[filled..end].fill(index as u8);
            filled = end;
            arm.pulls *= 0.95;
            arm.rewards *= 0.95;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_leans_to_the_arm_that_pays_without_dropping_the_others() {
        let (mut rng, mut bandit, mut counts) = (Rng::new(1), Bandit::new([1.0, 1.0, 0.0]), [0; 3]);
        for _ in 0..100_000 {
            let arm = bandit.choose(&mut rng);
            counts[arm] += 1;
            if rng.one_in([200, 20, 1][arm]) {
                bandit.reward(arm, 1.0);
            }
        }
        assert!(counts[1] > 3 * counts[0] && counts[0] > 1000 && counts[2] == 0, "{counts:?}");
    }
}
