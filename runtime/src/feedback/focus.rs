//! A finer coverage, which is counted only among the runs that take one chosen edge.
//!
//! Its features are a run's hits, and by how much each comparison was missed.

use super::{Feedback, Run, Setup};
use crate::executor::{Observation, Observe};
use crate::sys::trace::{Numbers, Tracing};

/// A feature's hash.
pub type Feature = u16;

/// How often each feature has come together with the edge. A new one earns no place in the corpus.
pub struct Focus {
    edge: Option<u32>,
    counts: Vec<u32>,
    /// Whether the present runs count. Each is traced, which is slow.
    pub is_on: bool,
}

impl Focus {
    /// What a run must show for its features.
    pub fn observe() -> Observe<'static> {
        Observe::survey(Some(Tracing::Comparisons))
    }

    /// Forgets all, and from now on counts the runs that take this edge, or all runs.
    pub fn turn_to(&mut self, edge: Option<u32>) {
        self.counts.clear();
        self.counts.resize(1 << Feature::BITS, 0);
        self.edge = edge;
    }

    /// The edge that a run must take to count, if there is one.
    pub fn edge(&self) -> Option<u32> {
        self.edge
    }

    pub fn count(&self, feature: Feature) -> u32 {
        self.counts[usize::from(feature)]
    }

    /// Whether a run took the edge, and has a feature.
    pub fn is_in(&self, feature: Feature, seen: &Observation) -> bool {
        self.applies_to(seen) && features(seen).any(|it| it == feature)
    }

    fn applies_to(&self, seen: &Observation) -> bool {
        self.edge
            .is_none_or(|edge| seen.all_hits.binary_search_by_key(&edge, |hit| hit.edge).is_ok())
    }

    /// Gives a new feature, if the run has one: that of its earliest comparison, or else a hit.
    #[inline(never)]
    fn take_in(&mut self, seen: &Observation) -> Option<Feature> {
        self.applies_to(seen).then_some(())?;
        features(seen).fold(None, |new, feature| {
            let count = &mut self.counts[usize::from(feature)];
            *count = count.saturating_add(1);
            (*count == 1).then_some(feature).or(new)
        })
    }
}

fn features(seen: &Observation) -> impl Iterator<Item = Feature> + '_ {
    let hits = seen.all_hits.iter().map(|hit| !(u64::from(hit.edge) << 8 | u64::from(hit.class)));
    let keys = hits.chain(seen.trace.numbers.iter().rev().filter_map(margin));
    keys.map(|key| (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as Feature)
}

/// A comparison's site, with the sign and about the size of its gap.
fn margin(numbers: &Numbers) -> Option<u64> {
    let [value, other] = numbers.sides()?;
    let gap = value.abs_diff(other);
    let size = if gap < 4 { gap } else { 2 + u64::from(gap.ilog2()) };
    Some(u64::from(numbers.site) << 8 | size << 1 | u64::from(value < other))
}

impl Feedback for Focus {
    type News = Option<Feature>;

    fn new(_: &Setup) -> Self {
        Self { edge: None, counts: Vec::new(), is_on: false }
    }

    #[inline(always)]
    fn watch<'a>(&'a self, observe: &mut Observe<'a>) {
        if self.is_on {
            observe.all_hits = true;
            if observe.trace != Some(Tracing::Everything) {
                observe.trace = Self::observe().trace;
            }
        }
    }

    #[inline(always)]
    fn judge(&mut self, run: &Run, news: &mut Option<Feature>) {
        *news = if self.is_on && run.outcome.is_accepted() { self.take_in(run.seen) } else { None };
    }
}
