//! The path of the failing run, and how far another run follows it.

use crate::common::branch::{Branch, Test};
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

/// No more of one byte's effects are noted.
const MOST_SLOPES: usize = 256;

/// That a run came to a site, or how the comparison there turned out.
type Mark = u64;

/// How near a run came to the failure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Closeness {
    /// How many of the failing run's marks there are up to the last that this run has too.
    pub depth: usize,
    /// How many of them it lacks.
    pub missing: usize,
    /// Whether it compared other values at the last comparison before that point.
    pub feeds: bool,
}

/// How far the gap between a comparison's sides moved, by the comparison's place in the failing run.
pub type Slopes = Vec<(usize, i64)>;

/// The failing run's branches.
pub struct Course {
    pub branches: Vec<Branch>,
    /// The number of each kind of mark.
    kinds: HashMap<Mark, usize>,
    /// Each mark in order: its kind, how often that has come by then, and its branch.
    marks: Vec<(usize, u32, usize)>,
    /// Whether only a run with the very same branches and values counts as following it.
    is_exact: bool,
}

fn marks_of(branch: &Branch) -> impl Iterator<Item = Mark> {
    let [value, other] = branch.sides;
    let outcome = match branch.test {
        Test::Edge => None,
        Test::Match => Some(other & 0xffff),
        Test::Texts => Some(u64::from(value == other)),
        Test::Constant | Test::Variable => Some(match value.cmp(&other) {
            Ordering::Less => 0,
            Ordering::Equal => 1,
            Ordering::Greater => 2,
        }),
    };
    let site = Mark::from(branch.site);
    [site].into_iter().chain(outcome.map(|outcome| site | (outcome + 1) << 32))
}

/// How far a comparison is from equality.
pub fn gap(branch: &Branch) -> i64 {
    let [value, other] = branch.sides;
    signed(value.wrapping_sub(if branch.test == Test::Match { 0 } else { other }), branch.width)
}

fn signed(value: u64, width: u8) -> i64 {
    let unused = 64 - 8 * u32::from(width);
    (value << unused) as i64 >> unused
}

impl Course {
    pub fn new(branches: Vec<Branch>) -> Self {
        let (mut kinds, mut counts, mut marks) = (HashMap::new(), Vec::new(), Vec::new());
        for (index, branch) in branches.iter().enumerate() {
            for mark in marks_of(branch) {
                let kind = *kinds.entry(mark).or_insert(counts.len());
                counts.resize(kinds.len(), 0);
                counts[kind] += 1;
                marks.push((kind, counts[kind], index));
            }
        }
        Self { branches, kinds, marks, is_exact: false }
    }

    /// That of a run which goes round and round, up to the last thing that it did for the first time.
    pub fn until_repeating(self) -> Self {
        let last = self.marks.iter().rfind(|mark| mark.1 == 1).map_or(0, |mark| mark.2 + 1);
        Self::new(self.branches[..last].to_vec())
    }

    /// That of a run which is stuck, up to the last values that it compared for the first time. Every run of its
    /// loop has the same marks, so only the values tell how far another has come.
    pub fn until_stuck(self) -> Self {
        let mut seen = HashSet::new();
        let news = self.branches.iter().enumerate().filter(|it| seen.insert(*it.1));
        let last = news.fold(0, |_, it| it.0 + 1);
        Self { is_exact: true, ..Self::new(self.branches[..last].to_vec()) }
    }

    /// How many marks it has.
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    /// The place of the last branch that a run of this closeness shares.
    pub fn parting(&self, closeness: Closeness) -> Option<usize> {
        Some(self.marks[closeness.depth.checked_sub(1)?].2)
    }

    /// A run may take a detour and still come to the failing check, so marks are counted and not lined up.
    pub fn closeness(&self, other: &[Branch]) -> Closeness {
        let shared =
            self.branches.iter().zip(other).take_while(|(own, other)| own == other).count();
        let first = self.marks.partition_point(|mark| mark.2 < shared);
        // How often each kind comes after the shared start, less the failing run's so far.
        let mut spare = vec![0_i64; self.kinds.len()];
        for mark in other[shared..].iter().filter(|_| !self.is_exact).flat_map(marks_of) {
            self.kinds.get(&mark).into_iter().for_each(|&kind| spare[kind] += 1);
        }
        let mut closeness = Closeness { depth: first, missing: 0, feeds: false };
        for (index, &(kind, ..)) in self.marks.iter().enumerate().skip(first) {
            spare[kind] -= 1;
            match spare[kind] {
                0.. => closeness.depth = index + 1,
                _ => closeness.missing += 1,
            }
        }
        let before = &self.branches[..self.parting(closeness).map_or(0, |at| at + 1)];
        if let Some(last) = before.iter().rfind(|it| it.test != Test::Edge) {
            let times = before.iter().filter(|it| it.site == last.site).count();
            let theirs = other.iter().filter(|it| it.site == last.site).nth(times - 1);
            closeness.feeds = theirs.is_some_and(|theirs| theirs.sides != last.sides);
        }
        closeness
    }

    /// How another run's comparisons of numbers differ, for as long as it takes the same path.
    pub fn slopes(&self, other: &[Branch]) -> Slopes {
        let pairs =
            self.branches.iter().zip(other).take_while(|(own, other)| own.site == other.site);
        let moved = |(index, (own, other)): (usize, (&Branch, &Branch))| {
            let slope = signed(gap(other).wrapping_sub(gap(own)) as u64, own.width);
            (slope != 0 && own.test != Test::Texts).then_some((index, slope))
        };
        let mut slopes = Vec::from_iter(pairs.enumerate().filter_map(moved));
        // The first checks tell what the number is, and the last what it does.
        if slopes.len() > MOST_SLOPES {
            slopes.drain(MOST_SLOPES / 2..slopes.len() - MOST_SLOPES / 2);
        }
        slopes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Comparisons with 5, from their sites and values.
    fn run(steps: &[(u32, u64)]) -> Vec<Branch> {
        let branch =
            |&(site, value)| Branch { site, test: Test::Constant, width: 4, sides: [value, 5] };
        steps.iter().map(branch).collect()
    }

    #[test]
    fn a_detour_that_comes_to_the_failing_check_is_nearer_than_a_late_exit() {
        let course = Course::new(run(&[(1, 0), (2, 0), (3, 5), (4, 5)]));
        let (detour, exit) =
            (run(&[(1, 9), (7, 0), (3, 5), (4, 6)]), run(&[(1, 0), (2, 0), (3, 6)]));
        assert_eq!(course.closeness(&detour), Closeness { depth: 7, missing: 4, feeds: true });
        assert_eq!(course.closeness(&exit), Closeness { depth: 5, missing: 3, feeds: true });
        assert_eq!(course.slopes(&exit), [(2, 1)]);
    }

    #[test]
    fn a_check_that_was_passed_earlier_must_be_reached_as_often() {
        let course = Course::new(run(&[(1, 0), (2, 5), (1, 0), (2, 5), (1, 9)]));
        assert_eq!(course.closeness(&run(&[(1, 0), (2, 6)])).depth, 3);
        assert_eq!(course.until_repeating().branches.len(), 5);
    }
}
