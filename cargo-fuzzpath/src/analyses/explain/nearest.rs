//! Finds the passing input that differs least from the failing one.

use super::curve::Curve;
use super::history::describe_byte;
use super::trials::{Ask, Trials};
use crate::common::failure::Input;
use crate::common::oracle::Answer;
use std::cmp::Reverse;
use std::ops::Range;

/// How many passing samples are checked before giving up. Under a flaky failure most were luck.
const MOST_CANDIDATES: usize = 64;

/// A passing input.
pub struct Nearest {
    pub input: Vec<u8>,
    /// The decisions that were changed.
    pub changed: Range<usize>,
    /// What it has in place of a single changed decision.
    pub instead: Option<String>,
}

impl Nearest {
    /// Takes in what the target makes of this input, given what it makes of the `failing` one.
    pub fn describe(&mut self, decoded: Input, failing: &Input) {
        let at = self.changed.start;
        let instead = match (decoded.timeline(), decoded.debug(), failing.debug()) {
            (Some(timeline), ..) => {
                // An open step takes other branches than a pinned one, while its kind is drawn.
                self.input.clone_from(&timeline.pinned);
                timeline.steps.get(at).map(|step| format!("`{step}`"))
            }
            (None, Some(new), Some(old)) if new != old => {
                let (line, _) = new.lines().zip(old.lines()).find(|(new, old)| new != old).unzip();
                line.map(|line| format!("`{}`", line.trim().trim_end_matches(',')))
            }
            _ => Some(describe_byte(self.input[at])),
        };
        self.instead = instead.filter(|text| self.changed.len() == 1 && text.len() <= 200);
    }
}

/// Prefers a change to what is `blamed`, then few changes, and then a late and decisive one, whose run shares most
/// with the failure's.
pub fn find(
    trials: &Trials,
    curve: &Curve,
    blamed: Range<usize>,
    ask: &mut Ask,
) -> Option<Nearest> {
    // Enough runs to see a flaky failure 999 times in 1,000.
    let tries = (0.001_f64.log(1.0 - curve.unchanged.probability()).ceil() as usize).clamp(1, 200);
    let mut passes = |input: &[u8]| (0..tries).all(|_| ask(input) == Some(Answer::Passed));
    let history = trials.history;

    let mut candidates = Vec::new();
    for (redrawn, answers) in trials.all().filter(|(redrawn, _)| !redrawn.is_empty()) {
        let passing = (0..answers.len()).filter(|&future| answers[future] == Answer::Passed);
        candidates.extend(passing.take(8).map(|future| (redrawn.clone(), future)));
    }
    candidates.sort_by_key(|(redrawn, _)| {
        let is_decisive = redrawn.len() == 1 && curve.decisive.contains(&redrawn.start);
        // A timeline's last step mostly just shows what an earlier one broke.
        let is_witness = history.is_timeline() && redrawn.end == history.len();
        let is_blamed = redrawn.len() == 1 && blamed.contains(&redrawn.start);
        (!is_blamed, !is_decisive, redrawn.len(), is_witness, Reverse(redrawn.start))
    });
    let (mut changed, future) = candidates
        .into_iter()
        .take(MOST_CANDIDATES)
        .find(|(redrawn, future)| passes(&history.variant(redrawn.clone(), *future)))?;

    let mut cut = changed.len() / 2;
    while cut > 0 {
        let narrower = [changed.start + cut..changed.end, changed.start..changed.end - cut];
        match narrower.into_iter().find(|range| passes(&history.variant(range.clone(), future))) {
            Some(range) => (cut, changed) = (cut.min(range.len() / 2), range),
            None => cut /= 2,
        }
    }
    let nudges = if changed.len() == 1 { history.nudges(changed.start) } else { Vec::new() };
    let nudged = nudges.into_iter().find(|input| passes(input));
    let input = nudged.unwrap_or_else(|| history.variant(changed.clone(), future));
    Some(Nearest { input, changed, instead: None })
}
