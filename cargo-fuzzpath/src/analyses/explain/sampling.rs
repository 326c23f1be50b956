//! Decides where the samples go.
//!
//! The whole search is made several times, each with more samples, and keeps those that it has. So
//! a slow target that runs out of time still gets a whole curve, with wider intervals.

use super::curve::{self, Curve};
use super::trials::{Ask, Trials};
use std::ops::Range;

/// The most samples for one comparison, in each round.
const ROUNDS: [usize; 5] = [2, 8, 32, 128, 1024];

/// The curve starts with this many equal stretches, or with every point if that is at most twice
/// as many.
const STRETCHES: usize = 16;

/// The odds at which a difference is worth a closer look. A wrong guess costs only time.
const PROMISING: f64 = 8.0;

/// The most ranges that one round redraws in search of needed decisions.
const MOST_RANGES: usize = 512;

/// When two experiments count as alike.
#[derive(Clone, Copy)]
struct Likeness {
    /// Their difference is surely below this share of the unchanged input's rate...
    within: f64,
    /// ...after at least this many samples.
    samples: usize,
}

const ON_THE_CURVE: Likeness = Likeness { within: 0.07, samples: 128 };
const FOR_A_CHANGE: Likeness = Likeness { within: curve::NEEDED, samples: 32 };

/// How far the sampling came.
#[derive(Clone, Copy)]
pub struct Extent {
    /// False if it was stopped.
    pub is_finished: bool,
    /// If too many decisions mattered, the number of leading ones that were not redrawn alone.
    pub untried: usize,
}

/// Runs all the experiments that an explanation needs.
pub fn sample(trials: &mut Trials, ask: &mut Ask) -> Extent {
    let mut sampler = Sampler { trials, ask, most: 0, ranges_left: 0, untried: 0 };
    let is_finished = ROUNDS.into_iter().try_for_each(|most| sampler.round(most)).is_some();
    Extent { is_finished, untried: sampler.untried }
}

struct Sampler<'a, 'b, 'c> {
    trials: &'a mut Trials<'b>,
    ask: &'a mut Ask<'c>,
    most: usize,
    ranges_left: usize,
    untried: usize,
}

impl Sampler<'_, '_, '_> {
    fn round(&mut self, most: usize) -> Option<()> {
        (self.most, self.ranges_left, self.untried) = (most, MOST_RANGES, 0);
        let len = self.trials.history.len();
        self.fill(len..len, FOR_A_CHANGE.samples)?;
        let stretches = if len <= 2 * STRETCHES { len } else { STRETCHES };
        for index in 0..stretches {
            self.find_jumps(index * len / stretches..(index + 1) * len / stretches)?;
        }
        self.sharpen()?;
        let curve = Curve::of(self.trials);
        // With few samples, a curve that has left zero cannot yet be called low.
        if most >= ON_THE_CURVE.samples || curve.height(0) == 0.0 {
            curve.rare.into_iter().rev().try_for_each(|stretch| self.find_needed(stretch))?;
        }
        for at in Curve::of(self.trials).decisive {
            for redrawn in [at..len, at + 1..len, at..at + 1] {
                self.fill(redrawn, FOR_A_CHANGE.samples)?;
            }
        }
        Some(())
    }

    /// Halves a stretch over which the curve changes, down to single decisions.
    fn find_jumps(&mut self, stretch: Range<usize>) -> Option<()> {
        let ends = [stretch.start, stretch.end].map(|kept| self.trials.after(kept));
        if self.differ(&ends, ON_THE_CURVE, PROMISING, self.most)? {
            match halves(stretch) {
                Some(halves) => halves.into_iter().try_for_each(|half| self.find_jumps(half))?,
                None => self.confirm(&ends, ON_THE_CURVE)?,
            }
        }
        Some(())
    }

    /// Halves a range whose redrawing drives the failure away, the later half first.
    fn find_needed(&mut self, range: Range<usize>) -> Option<()> {
        let Some(left) = self.ranges_left.checked_sub(1) else {
            self.untried = self.untried.max(range.end);
            return Some(());
        };
        self.ranges_left = left;
        let pair = [range.clone(), self.trials.unchanged()];
        if self.differ(&pair, FOR_A_CHANGE, PROMISING, self.most)? {
            match halves(range) {
                Some([early, late]) => {
                    self.find_needed(late).and_then(|()| self.find_needed(early))
                }
                None => self.confirm(&pair, FOR_A_CHANGE),
            }?;
        }
        Some(())
    }

    /// Samples until one decision can be named, or is seen to matter too little.
    fn confirm(&mut self, pair: &[Range<usize>; 2], likeness: Likeness) -> Option<()> {
        let odds = curve::odds_to_name(self.trials.history.len());
        // Even a jump from never to always takes up to 50 samples to name.
        self.differ(pair, likeness, odds, (4 * self.most).max(64)).map(drop)
    }

    fn differ(
        &mut self,
        [first, second]: &[Range<usize>; 2],
        likeness: Likeness,
        odds: f64,
        most: usize,
    ) -> Option<bool> {
        let mut samples = ROUNDS[0];
        loop {
            self.trials.sample(self.ask, first, samples)?;
            self.trials.sample(self.ask, second, samples)?;
            let contrast = self.trials.contrast(first, second);
            if contrast.has_odds(odds) {
                return Some(true);
            }
            let top = self.trials.rate(&self.trials.unchanged()).probability();
            let is_alike =
                contrast.samples >= likeness.samples && contrast.bound() < likeness.within * top;
            if is_alike || samples >= most {
                return Some(false);
            }
            samples *= 2;
        }
    }

    /// Narrows the intervals to about ±3 points beside a jump, and ±6 elsewhere.
    fn sharpen(&mut self) -> Option<()> {
        const BESIDE_A_JUMP: usize = 1024;
        const ELSEWHERE: usize = 256;
        let curve = Curve::of(self.trials);
        for &at in curve.rises.iter().chain(&curve.falls) {
            for side in [at, at + 1].map(|kept| self.trials.after(kept)) {
                let is_steady = self.trials.rate(&side).is_steady();
                self.fill(side, if is_steady { ON_THE_CURVE.samples } else { BESIDE_A_JUMP })?;
            }
        }
        let points = curve.points.iter().map(|point| self.trials.after(point.kept));
        let changes = curve.decisive.iter().map(|&at| at..at + 1);
        for redrawn in points.chain(changes).collect::<Vec<_>>() {
            // Near zero, the interval is narrow already.
            let rate = self.trials.rate(&redrawn);
            if !rate.is_steady() && rate.probability() > ON_THE_CURVE.within {
                self.fill(redrawn, ELSEWHERE)?;
            }
        }
        Some(())
    }

    fn fill(&mut self, redrawn: Range<usize>, samples: usize) -> Option<()> {
        self.trials.sample(self.ask, &redrawn, samples.min(self.most))
    }
}

fn halves(range: Range<usize>) -> Option<[Range<usize>; 2]> {
    let middle = range.start + range.len() / 2;
    (range.len() > 1).then_some([range.start..middle, middle..range.end])
}
