//! Tries other values for one part, and learns which of them get past the failure.

use super::course::{gap, Closeness};
use super::lab::{Lab, Trial};
use super::part::{Part, Shape};
use crate::common::oracle::Answer;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How well a variant makes the case against a part. More is better.
pub type Evidence = (usize, bool, Reverse<usize>);

/// A part, its value in the failing input, and what other values gave.
pub struct Suspect {
    pub part: Part,
    pub value: i128,
    pub trials: BTreeMap<i128, Trial>,
    pub is_charted: bool,
}

fn evidence(trial: &Trial) -> Evidence {
    let Closeness { depth, missing, feeds } = trial.closeness;
    (depth, feeds, Reverse(missing))
}

impl Suspect {
    pub fn new(part: Part, lab: &Lab) -> Self {
        Self { value: part.read(&lab.base), part, trials: BTreeMap::new(), is_charted: false }
    }

    /// The value that came nearest to the failure without it. One that passes beats one that fails later.
    pub fn best(&self) -> Option<(i128, &Trial)> {
        let others = self.trials.iter().filter(|(_, it)| it.answer != Answer::SameFailure);
        let rank = |&(&value, it): &(&i128, &Trial)| {
            (
                it.closeness.depth,
                it.answer == Answer::Passed,
                evidence(it),
                Reverse(value.abs_diff(self.value)),
            )
        };
        others.max_by_key(rank).map(|(&value, trial)| (value, trial))
    }

    pub fn evidence(&self) -> Option<Evidence> {
        self.best().map(|(_, trial)| evidence(trial))
    }

    /// How far along the failing path that value came.
    pub fn depth(&self) -> Option<usize> {
        self.evidence().map(|it| it.0)
    }

    /// Whether a value that was tried does as well as the best.
    pub fn is_cure(&self, value: i128) -> bool {
        let best = self.best().map(|it| it.1);
        best.zip(self.trials.get(&value)).is_some_and(|(best, it)| {
            it.answer == best.answer && it.closeness.depth >= best.closeness.depth
        })
    }

    /// Gives nothing if the time is up.
    pub fn try_each(
        &mut self,
        lab: &mut Lab,
        values: impl IntoIterator<Item = i128>,
    ) -> Option<()> {
        let (least, most) = self.part.bounds();
        for value in values {
            if (least..=most).contains(&value)
                && value != self.value
                && !self.trials.contains_key(&value)
            {
                let input = self.part.with(&lab.base, value);
                self.trials.insert(value, lab.run(&input)?);
            }
        }
        Some(())
    }

    /// Tries a few values that differ much, and those that turn the last comparisons which the part feeds.
    pub fn glance(&mut self, lab: &mut Lab) -> Option<()> {
        let (value, (least, most)) = (self.value, self.part.bounds());
        let solved = self.solutions(lab, self.part.slopes.iter().rev().take(2));
        self.try_each(lab, solved)?;
        match self.part.shape {
            Shape::End => self.try_each(lab, [1, 8, 64, 4096].map(|more| value + more)),
            Shape::Letter => self.try_each(lab, [b'a', b' ', b'0'].map(i128::from)),
            _ => self.try_each(
                lab,
                [value ^ 1, if value == 0 { most } else { least.max(0) }, value ^ 0x7e],
            ),
        }
    }

    /// The values around those at which some comparisons would have equal sides.
    fn solutions<'a>(
        &self,
        lab: &Lab,
        slopes: impl Iterator<Item = &'a (usize, i64)>,
    ) -> Vec<i128> {
        let solve = |&(index, slope): &(usize, i64)| {
            self.value
                .saturating_sub(i128::from(gap(&lab.course.branches[index])) / i128::from(slope))
        };
        slopes.map(solve).flat_map(|it| [it, it.saturating_add(1), it - 1]).collect()
    }

    /// Tries the values that formats and parsers treat in their own ways.
    pub fn study(&mut self, lab: &mut Lab, is_text: bool) -> Option<()> {
        let (value, most) = (self.value, self.part.bounds().1);
        let slopes = &self.part.slopes;
        let solved = self.solutions(lab, slopes.iter().take(3).chain(slopes.iter().rev().take(6)));
        self.try_each(lab, solved)?;
        self.try_each(
            lab,
            [0, 1, 2, value - 1, value.saturating_add(1), value / 2, most, most / 2],
        )?;
        match self.part.shape {
            Shape::End => self.try_each(lab, (0..16).map(|bit| value + (1 << bit))),
            Shape::Binary { .. } if is_text => self.try_each(lab, b"09aA \n-.\"".map(i128::from)),
            Shape::Binary { .. } if most == 255 => {
                self.try_each(lab, (1..8).map(|bit| value ^ 1 << bit))
            }
            _ => self.try_each(lab, [2, 3, 4, 6, 8, 12, 16, 24, 32].map(|bit| 1 << bit)),
        }
    }

    /// Finds the value nearest to its own that loses the failure, on the side of the best one. A loop that only
    /// just ends in time comes nearer than one that never starts.
    pub fn approach(&mut self, lab: &mut Lab) -> Option<()> {
        let Some((far, _)) = self.best() else { return Some(()) };
        let fails = |it: &Self, value| {
            it.trials.get(&value).is_some_and(|it| it.answer == Answer::SameFailure)
        };
        self.bisect(lab, [self.value, far], fails)
    }

    /// Narrows the gap between a value that `is_so` and one that is not.
    fn bisect(
        &mut self,
        lab: &mut Lab,
        [mut so, mut not]: [i128; 2],
        is_so: fn(&Self, i128) -> bool,
    ) -> Option<()> {
        // The answer is often next to an end.
        let mut guesses = vec![not + (so - not).signum(), so + (not - so).signum()];
        while so.abs_diff(not) > 1 {
            let middle = guesses.pop().unwrap_or(so + (not - so) / 2);
            self.try_each(lab, [middle])?;
            *(if is_so(self, middle) { &mut so } else { &mut not }) = middle;
        }
        Some(())
    }

    /// Each cure whose neighbour among the values tried is none, with that neighbour.
    pub fn ends(&self) -> Vec<[i128; 2]> {
        let mut values = Vec::from_iter(self.trials.keys().copied().chain([self.value]));
        values.sort_unstable();
        Vec::from_iter(values.windows(2).filter_map(|pair| {
            match [0, 1].map(|it| self.is_cure(pair[it])) {
                [true, false] => Some([pair[0], pair[1]]),
                [false, true] => Some([pair[1], pair[0]]),
                _ => None,
            }
        }))
    }

    /// Learns where the cures begin and end, those nearest to its own value first.
    pub fn chart(&mut self, lab: &mut Lab, is_text: bool) -> Option<()> {
        self.find_ends(lab, is_text).map(|()| self.is_charted = true)
    }

    fn find_ends(&mut self, lab: &mut Lab, is_text: bool) -> Option<()> {
        const MOST_ENDS: usize = 4;
        let (least, most) = self.part.bounds();
        if most - least < 256 {
            return self.try_each(lab, least..=if is_text { most.min(0x7f) } else { most });
        }
        self.try_each(
            lab,
            (0..126).step_by(3).flat_map(|bit| [1 << bit, -1 << bit]).chain([least, most / 2 + 1]),
        )?;
        let mut ends = self.ends();
        ends.sort_by_key(|end| end[0].abs_diff(self.value));
        ends.into_iter().take(MOST_ENDS).try_for_each(|end| self.bisect(lab, end, Self::is_cure))
    }
}
