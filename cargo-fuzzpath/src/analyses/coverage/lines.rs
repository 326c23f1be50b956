//! From the counts of regions to those of lines.

use std::collections::BTreeMap;

/// A line and a column, both from 1.
pub type Position = (usize, usize);

/// A line that holds code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Line {
    pub count: u64,
    /// Whether some of it never ran.
    pub has_gap: bool,
}

/// As in llvm-cov, a line has the highest count among the regions that start on it and the
/// innermost that runs into it from above.
pub fn count(regions: &BTreeMap<(Position, Position), u64>) -> BTreeMap<usize, Line> {
    let mut from_above: BTreeMap<usize, (Position, u64)> = BTreeMap::new();
    for (&(start, end), &count) in regions {
        for number in start.0 + 1..=end.0 {
            // Of two that start together, the shorter comes first and is the inner one.
            if from_above.get(&number).is_none_or(|&(outer, _)| outer < start) {
                from_above.insert(number, (start, count));
            }
        }
    }
    let continued = from_above.into_iter().map(|(number, (_, count))| (number, count));
    let started = regions.iter().map(|(&(start, _), &count)| (start.0, count));
    let mut lines: BTreeMap<usize, Line> = BTreeMap::new();
    for (number, count) in continued.chain(started) {
        let line = lines.entry(number).or_default();
        *line = Line { count: line.count.max(count), has_gap: line.has_gap || count == 0 };
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_closure_that_never_ran_is_not_covered_by_the_function_around_it() {
        let regions = [(((1, 1), (5, 2)), 7), (((2, 20), (4, 6)), 0)].into();
        let lines = super::count(&regions).into_values().map(|line| (line.count, line.has_gap));
        assert_eq!(
            Vec::from_iter(lines),
            [(7, false), (7, true), (0, true), (0, true), (7, false)]
        );
    }
}
