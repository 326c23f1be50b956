//! How much of a search's time its twin gets, and in what portions.

use std::time::Duration;

/// Most errors show at once, so for this long it gets [`Mood::Eager`]'s share: at first, and after each new one.
const EAGER_FOR: Duration = Duration::from_secs(1);
/// What it does not use is saved, up to this many seconds.
const MOST_CREDIT: f64 = 1.0;
/// A batch is to take about this long, or this many times what the quickest took.
const SLICE: Duration = Duration::from_millis(15);
const SLICE_IN_STARTS: u32 = 4;
const MOST_INPUTS: usize = 1 << 15;

/// What the twin's runs have lately been worth.
#[derive(Clone, Copy)]
enum Mood {
    Eager,
    /// It has found an error.
    Proven,
    /// Runs with new paths are coming.
    Fed,
    /// Only samples are.
    Dry,
}

impl Mood {
    fn share(self) -> f64 {
        match self {
            Self::Eager => 0.5,
            Self::Proven => 0.15,
            Self::Fed => 0.1,
            Self::Dry => 0.05,
        }
    }
}

/// The account of one search. It is kept in time, so a slow twin gets fewer inputs.
pub struct Budget {
    /// In seconds. A batch may overdraw it.
    credit: f64,
    eager_for: Duration,
    is_proven: bool,
    quickest: Duration,
    /// How many inputs the next batch is to have.
    pub batch_len: usize,
}

impl Budget {
    pub fn new(is_eager: bool) -> Self {
        let eager_for = if is_eager { EAGER_FOR } else { Duration::ZERO };
        Self { credit: 0.0, eager_for, is_proven: false, quickest: Duration::MAX, batch_len: 1 }
    }

    /// Takes in that so many jobs have searched for a while.
    pub fn earn(&mut self, time: Duration, jobs: usize, has_news: bool) {
        let mood = match () {
            _ if !self.eager_for.is_zero() => Mood::Eager,
            _ if !has_news => Mood::Dry,
            _ if self.is_proven => Mood::Proven,
            _ => Mood::Fed,
        };
        self.eager_for = self.eager_for.saturating_sub(time);
        self.credit =
            MOST_CREDIT.min(self.credit + time.as_secs_f64() * mood.share() * jobs as f64);
    }

    /// Takes in that it has found a new error.
    pub fn reward(&mut self) {
        (self.eager_for, self.is_proven) = (EAGER_FOR, true);
    }

    /// Lets a search that has ended have what is left of the eager time, up to about as long as it has lasted.
    pub fn settle(&mut self, lasted: Duration) {
        self.credit +=
            std::mem::take(&mut self.eager_for).min(lasted + EAGER_FOR / 8).as_secs_f64();
    }

    pub fn is_due(&self) -> bool {
        self.credit >= 0.0
    }

    /// Takes in a batch, of which so many inputs were run.
    pub fn spend(&mut self, time: Duration, inputs: usize) {
        self.credit -= time.as_secs_f64();
        self.quickest = self.quickest.min(time);
        let slice = SLICE.max(self.quickest * SLICE_IN_STARTS);
        if inputs == self.batch_len {
            let factor = slice.div_duration_f64(time).clamp(0.25, 8.0);
            self.batch_len = ((inputs as f64 * factor) as usize).clamp(1, MOST_INPUTS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of ten minutes that goes to a twin with these costs, and how many inputs it runs.
    fn simulate(mut budget: Budget, has_news: bool, [start, each]: [Duration; 2]) -> (f64, usize) {
        let (mut all, mut spent, mut inputs) = (Duration::ZERO, Duration::ZERO, 0);
        while all < Duration::from_secs(600) {
            let mut step = Duration::from_millis(20);
            if budget.is_due() {
                step = start + each * budget.batch_len as u32;
                (spent, inputs) = (spent + step, inputs + budget.batch_len);
                budget.spend(step, budget.batch_len);
            }
            budget.earn(step, 1, has_news);
            all += step;
        }
        (spent.div_duration_f64(all), inputs)
    }

    #[test]
    fn the_share_follows_what_is_found_and_the_count_follows_the_cost() {
        let [quick, slow] =
            [10, 1000].map(|it| [Duration::from_millis(2), Duration::from_micros(it)]);
        let mut proven = Budget::new(true);
        proven.reward();
        let [dry, fed, proven, slowed] = [
            simulate(Budget::new(true), false, quick),
            simulate(Budget::new(true), true, quick),
            simulate(proven, true, quick),
            simulate(Budget::new(true), true, slow),
        ];
        for ((share, _), expected) in [(dry, 0.05), (fed, 0.1), (proven, 0.15), (slowed, 0.1)] {
            assert!((share - expected).abs() < 0.005, "{share} for {expected}");
        }
        assert!((90..110).contains(&(fed.1 / slowed.1)), "{fed:?} {slowed:?}");
    }

    #[test]
    fn a_slow_start_does_not_take_most_of_the_time() {
        let costs = [Duration::from_secs(1), Duration::from_micros(500)];
        let (share, inputs) = simulate(Budget::new(true), true, costs);
        assert!(inputs as f64 * 500e-6 > share * 600.0 / 2.0, "{share} {inputs}");
    }
}
