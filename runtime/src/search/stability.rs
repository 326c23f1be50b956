//! Edges that come and go between runs of one input, as clocks, counters, addresses and threads
//! make them do. They say nothing about an input, so they stop counting as news.

use super::evaluator::{Evaluator, Find};
use crate::base::rng::Rng;
use crate::executor::{Halt, Observe};
use crate::feedback::Worth;
use crate::host::Notice;
use crate::input::corpus::Corpus;
use crate::sys::counters::Hit;
use crate::sys::trace::Tracing;

/// An input is steady if this many runs agree, and else gets the most runs.
const AGREEING_RUNS: usize = 3;
const MOST_RUNS: usize = 8;
/// An input that takes a new edge in this many of those runs does more than stumble on it.
const OFTEN: usize = 3;
/// What a target sets up on first use can explain this many changes in what an input does.
const CHANGES_OF_SET_UP: u32 = 2;

/// The class of an edge among some hits, or zero.
pub fn class_in(hits: &[Hit], edge: u32) -> u8 {
    hits.binary_search_by_key(&edge, |hit| hit.edge).map_or(0, |at| hits[at].class)
}

/// Checks one input, since a search that finds nothing would never learn that it is unstable.
pub fn check(evaluator: &mut Evaluator, input: &[u8]) -> Result<(), Halt> {
    if evaluator.evaluate(input, Observe::survey(None))?.is_accepted {
        calibrate(evaluator, input, None)?;
    }
    Ok(())
}

/// Surveys a find, and leaves it the hits that it gives every time. Returns whether it is worth
/// keeping.
pub fn confirm(evaluator: &mut Evaluator, find: &mut Find, tracing: Tracing) -> Result<bool, Halt> {
    if !find.is_major() {
        forget_unstable(evaluator, find);
        if find.news.worth() == Worth::Nothing {
            return Ok(false);
        }
    }
    let is_accepted = evaluator.evaluate(&find.input, Observe::survey(Some(tracing)))?.is_accepted;
    let before = find.news.counts.len();
    find.news.counts.retain(|hit| class_in(&evaluator.seen.all_hits, hit.edge) == hit.class);
    forget_unstable(evaluator, find);
    let is_in_doubt = is_accepted && find.news.counts.len() < before;
    let runs = if is_in_doubt { calibrate(evaluator, &find.input, Some(tracing))? } else { vec![] };
    if runs.is_empty() {
        // An edge that only a first use takes, as in filling a cache, is still worth a file.
        return Ok(find.news.worth() > Worth::Nothing);
    }
    forget_unstable(evaluator, find);
    let edges = std::mem::take(&mut find.news.edges);
    let mut is_worth_keeping = find.news.worth() > Worth::Nothing;
    for &edge in &edges {
        let times = runs.iter().filter(|hits| class_in(hits, edge) != 0).count();
        is_worth_keeping |= times >= OFTEN;
        if times == runs.len() && evaluator.feedbacks.counts.is_unstable(edge) {
            find.news.counts.push(Hit { edge, class: u8::MAX });
        }
    }
    find.news.edges = edges;
    Ok(is_worth_keeping)
}

fn forget_unstable(evaluator: &Evaluator, find: &mut Find) {
    find.news.counts.retain(|hit| !evaluator.feedbacks.counts.is_unstable(hit.edge));
}

/// Runs the last input surveyed again, and discounts the edges that differ. Gives the hits of
/// every run, unless they agree.
fn calibrate(
    evaluator: &mut Evaluator,
    input: &[u8],
    tracing: Option<Tracing>,
) -> Result<Vec<Vec<Hit>>, Halt> {
    let (mut runs, mut is_steady) = (vec![evaluator.seen.all_hits.clone()], true);
    for _ in 1..MOST_RUNS {
        if is_steady && runs.len() == AGREEING_RUNS {
            break;
        }
        if !evaluator.evaluate(input, Observe::survey(tracing))?.is_accepted {
            continue;
        }
        let hits = evaluator.seen.all_hits.clone();
        for (these, those) in [(&hits, &runs[0]), (&runs[0], &hits)] {
            for hit in these.iter().filter(|hit| class_in(those, hit.edge) != hit.class) {
                evaluator.discount(hit.edge);
                is_steady = false;
            }
        }
        runs.push(hits);
    }
    Ok(if is_steady { Vec::new() } else { runs })
}

/// Runs a few entries again, since a panic that was lived through may have left a static half changed. If most
/// now fail or end far sooner, the host is told.
pub fn check_after_recovery(
    evaluator: &mut Evaluator,
    corpus: &Corpus,
    rng: &mut Rng,
) -> Result<(), Halt> {
    const SAMPLES: usize = 6;
    let (mut same, mut changed) = (0, 0);
    for entry in (0..SAMPLES).filter_map(|_| rng.pick(&corpus.entries)).filter(|it| !it.is_failing)
    {
        let outcome = evaluator.run_again(&entry.input, Observe::traced(Tracing::PathOnly))?;
        *if outcome.is_failure() || 2 * evaluator.seen.cost < entry.cost {
            &mut changed
        } else {
            &mut same
        } += 1;
    }
    if changed > same && changed > 2 {
        evaluator.host.tell(Notice::Spoilt);
    }
    Ok(())
}

/// Change in the target that is too slow for runs in a row to differ.
#[derive(Default)]
pub struct Drift {
    /// How many finds had news that did not depend on their bytes.
    cases: u32,
}

impl Drift {
    /// Whether the target has drifted, so that the oldest input now takes a find's new edges too.
    pub fn explains(
        &mut self,
        evaluator: &mut Evaluator,
        corpus: &Corpus,
        find: &Find,
    ) -> Result<bool, Halt> {
        let Some(oldest) = corpus.entries.first().filter(|_| !find.news.edges.is_empty()) else {
            return Ok(false);
        };
        if !evaluator.shows(&oldest.input, find)? {
            return Ok(false);
        }
        self.cases += 1;
        if self.cases > CHANGES_OF_SET_UP {
            find.news.edges.iter().for_each(|&edge| evaluator.discount(edge));
        }
        Ok(self.cases > CHANGES_OF_SET_UP)
    }
}
