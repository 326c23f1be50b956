//! What the trials show: the curve, its jumps, and the decisions that the failure cannot do without.

use super::statistics::Rate;
use super::trials::Trials;
use std::collections::BTreeMap;
use std::ops::Range;

/// The chance that an explanation names any decision that makes no difference is below twice this.
const FALSE_ALARMS: f64 = 1e-4;

// These three are shares of the rate at which the unchanged input fails.
/// The smallest jump that is named.
const SMALLEST_JUMP: f64 = 0.05;
/// Until the curve is surely above this, its jumps can be too small to see.
const RARE: f64 = 0.1;
/// A decision is needed if redrawing it alone takes away this much.
pub const NEEDED: f64 = 0.25;

/// The odds that it takes to name one of `len` decisions.
pub fn odds_to_name(len: usize) -> f64 {
    len as f64 / FALSE_ALARMS
}

/// The chance of the failure with the first `kept` decisions left as they were.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub kept: usize,
    pub rate: Rate,
    /// The rate's best estimate, for a drawing without intervals.
    level: f64,
}

/// The results of the trials so far.
pub struct Curve {
    /// Ascending.
    pub points: Vec<Point>,
    /// The decisions at which the curve jumps up.
    pub rises: Vec<usize>,
    /// Those at which it jumps down.
    pub falls: Vec<usize>,
    /// The stretches where the failure is too rare for the curve to show a jump.
    pub rare: Vec<Range<usize>>,
    /// The rises, and the decisions within those stretches that the failure needs. Ascending.
    pub decisive: Vec<usize>,
    /// How often the failure returns with one decision redrawn and all others kept.
    pub alone: BTreeMap<usize, Rate>,
    /// How often the input fails as it is.
    pub unchanged: Rate,
}

impl Curve {
    /// Draws the conclusions.
    pub fn of(trials: &Trials) -> Self {
        let len = trials.history.len();
        let unchanged = trials.rate(&trials.unchanged());
        let (top, odds) = (unchanged.probability(), odds_to_name(len));
        let (mut points, mut alone) = (Vec::new(), BTreeMap::new());
        for (redrawn, _) in trials.all() {
            let rate = trials.rate(&redrawn);
            let point = Point { kept: redrawn.start, rate, level: rate.probability() };
            points.extend((redrawn.end == len).then_some(point));
            alone.extend((redrawn.len() == 1).then_some((redrawn.start, rate)));
        }

        level(trials, &mut points);

        let (mut rises, mut falls) = (Vec::new(), Vec::new());
        let mut rare: Vec<Range<usize>> = Vec::new();
        for pair in points.windows(2) {
            let (from, to) = (pair[0].kept, pair[1].kept);
            let contrast = trials.contrast(&trials.after(from), &trials.after(to));
            let size = contrast.difference();
            if to == from + 1 && size.abs() >= SMALLEST_JUMP * top && contrast.has_odds(odds) {
                if size > 0.0 { &mut rises } else { &mut falls }.push(from);
            }
            if pair[0].rate.interval().0 < RARE * top {
                match rare.last_mut() {
                    Some(stretch) if stretch.end == from => stretch.end = to,
                    _ => rare.push(from..to),
                }
            }
        }

        let is_needed = |&at: &usize| {
            let contrast = trials.contrast(&(at..at + 1), &trials.unchanged());
            rare.iter().any(|stretch| stretch.contains(&at))
                && contrast.difference() >= NEEDED * top
                && contrast.has_odds(odds)
        };
        let mut decisive: Vec<usize> = alone.keys().copied().filter(is_needed).collect();
        decisive.extend(&rises);
        decisive.sort_unstable();
        decisive.dedup();
        Self { points, rises, falls, rare, decisive, alone, unchanged }
    }

    /// The measured rate with this many decisions kept.
    pub fn at(&self, kept: usize) -> Option<Rate> {
        let index = self.points.binary_search_by_key(&kept, |point| point.kept).ok()?;
        Some(self.points[index].rate)
    }

    /// The curve's height anywhere, on a straight line between the nearest points.
    pub fn height(&self, kept: usize) -> f64 {
        let next = self.points.partition_point(|point| point.kept <= kept);
        match (self.points[..next].last(), self.points.get(next)) {
            (Some(left), Some(right)) => {
                let share = (kept - left.kept) as f64 / (right.kept - left.kept) as f64;
                left.level * (1.0 - share) + right.level * share
            }
            (left, right) => left.or(right).map_or(0.0, |only| only.level),
        }
    }

    /// The first point from which every future failed, if it has enough samples to say so.
    pub fn inevitable(&self) -> Option<Point> {
        const ENOUGH: usize = 32;
        let certain = self.points.iter().rev().take_while(|point| point.rate.is_certain());
        certain.filter(|point| point.rate.samples >= ENOUGH).last().copied()
    }
}

/// Along a flat stretch, points differ only because some have more samples. This takes the best
/// point's rate, and adds each other's difference from it on the futures that they share.
fn level(trials: &Trials, points: &mut [Point]) {
    let contrast =
        |a: &Point, b: &Point| trials.contrast(&trials.after(a.kept), &trials.after(b.kept));
    for stretch in points.chunk_by_mut(|a, b| contrast(a, b).bound() < SMALLEST_JUMP) {
        let Some(&best) = stretch.iter().max_by_key(|point| point.rate.samples) else { continue };
        for point in stretch.iter_mut().filter(|point| !point.rate.is_steady()) {
            point.level =
                (best.rate.probability() + contrast(&best, point).difference()).clamp(0.0, 1.0);
        }
    }
}
