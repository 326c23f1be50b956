//! An explanation in words, which the terminal and the page share.

use crate::analyses::explain::{Diagnosis, Explanation, History, Rate};
use crate::base::units::counted;
use crate::common::failure::{Frame, Kind};

/// A rate in whole percent. Only none is 0%, and only all is 100%.
pub fn percent(rate: Rate) -> String {
    match (100.0 * rate.probability()).round() as u32 {
        0 if rate.failures > 0 => "<1%".to_owned(),
        100 if !rate.is_certain() => ">99%".to_owned(),
        whole => format!("{whole}%"),
    }
}

/// Why no cause is named.
pub fn lack_of_cause(diagnosis: &Diagnosis) -> &'static str {
    match diagnosis.is_finished {
        true => "No single value is to blame: no change to one part both comes near the failure and avoids it every time.",
        false => "No cause was found in the time. Minimize the input first, or give a longer --time.",
    }
}

/// One line of the table of decisive bytes or steps.
pub struct Row {
    pub at: usize,
    /// The curve before and after.
    pub jump: String,
    /// The failure's rate with this decision redrawn and the others kept.
    pub alone: String,
}

/// A row for each decisive byte or step.
pub fn rows(Explanation { curve, .. }: &Explanation) -> impl Iterator<Item = Row> + '_ {
    let shown = |rate: Option<Rate>| rate.map_or("?".to_owned(), percent);
    curve.decisive.iter().map(move |&at| Row {
        at,
        jump: format!("{} → {}", shown(curve.at(at)), shown(curve.at(at + 1))),
        alone: shown(curve.alone.get(&at).copied()),
    })
}

/// What the curve shows, a sentence or two at a time.
pub fn sentences(
    Explanation { history, curve, extent, diagnosis, .. }: &Explanation,
) -> Vec<String> {
    let noun = history.noun();
    if history.len() == 0 {
        return vec![format!("The input has no {noun}s, so none of them decides anything.")];
    }
    let Some(start) = curve.at(0) else { return Vec::new() };
    let inevitable = curve.inevitable();
    if inevitable.is_some_and(|point| point.kept == 0) {
        return vec![format!(
            "All {} random inputs of this length give this failure too, so no {noun} is to blame.",
            start.samples
        )];
    }
    let mut sentences = vec![match start.failures {
        0 => {
            format!("None of {} random inputs of this length gave this failure.", start.samples)
        }
        _ if curve.height(0) < 0.01 => {
            "Under 1% of random inputs of this length give this failure.".to_owned()
        }
        _ => format!(
            "About {:.0}% of random inputs of this length give this failure.",
            100.0 * curve.height(0)
        ),
    }];
    if let Some(fault) = diagnosis.fault().filter(|it| it.at > 0) {
        sentences.push(format!(
            "The state that the fault meets is set up by {}.",
            list(history, &Vec::from_iter(0..fault.at))
        ));
    }
    let unseen: Vec<usize> =
        curve.decisive.iter().copied().filter(|at| !curve.rises.contains(at)).collect();
    if !unseen.is_empty() {
        sentences.push(format!(
            "Where the failure is too rare for the curve to move, one {noun} was redrawn at a \
             time: it needs {}.",
            list(history, &unseen)
        ));
    }
    if !curve.rises.is_empty() {
        sentences.push(format!("The chance jumps at {}.", list(history, &curve.rises)));
    }
    if !curve.falls.is_empty() {
        sentences.push(format!("It drops at {}.", list(history, &curve.falls)));
    }
    if curve.decisive.is_empty() && extent.is_finished {
        sentences.push(format!("No single {noun} makes a clear difference."));
    }
    if let Some(point) = inevitable {
        let last = list(history, &[point.kept - 1]);
        sentences.push(match history.len() - point.kept {
            0 => format!("The failure is not certain before the last {noun}."),
            left => format!(
                "After {last}, with {} to go, the failure is inevitable: all {} random futures failed.",
                counted(left as u64, noun),
                point.rate.samples
            ),
        });
    }
    sentences
}

/// What limits the result.
pub fn caveats(explanation: &Explanation) -> Vec<String> {
    let Explanation { curve, failure, other_failures, extent, history, divergence, .. } =
        explanation;
    let (unchanged, mut caveats) = (curve.unchanged, Vec::new());
    if unchanged.samples > 0 && !unchanged.is_certain() {
        caveats.push(format!(
            "This failure is flaky: the input as it is failed in {} of {} runs ({}).",
            unchanged.failures,
            unchanged.samples,
            percent(unchanged)
        ));
    }
    if failure.kind() == Kind::Timeout {
        caveats.push("A run counts as a hang long before the real time limit.".to_owned());
    }
    if *other_failures > 0 {
        let runs = counted(*other_failures, "run");
        caveats.push(format!("{runs} failed in another way, which does not count."));
    }
    if !explanation.diagnosis.is_finished && !explanation.diagnosis.causes.is_empty() {
        caveats.push(
            "Not every part was tried in the time, so a likelier cause may be missing.".to_owned(),
        );
    }
    if extent.untried > 0 {
        caveats.push(format!(
            "So much matters that the first {} were not redrawn one at a time. Minimize the \
             input first.",
            counted(extent.untried as u64, history.noun())
        ));
    }
    if divergence.as_ref().is_some_and(|divergence| divergence.is_unstable) {
        let doubt = "Runs of the same input take different paths, so the branch may mislead.";
        caveats.push(doubt.to_owned());
    }
    if !extent.is_finished {
        caveats.push(format!(
            "Stopped early, so the intervals are wide and decisive {}s may be missing. \
             A longer --time or a minimized input helps.",
            history.noun()
        ));
    }
    caveats
}

/// How the nearest passing input differs, and whether its path does.
pub fn comparison(
    Explanation { nearest, history, divergence, .. }: &Explanation,
) -> Option<String> {
    let nearest = nearest.as_ref()?;
    let changed = list(history, &nearest.changed.clone().collect::<Vec<_>>());
    let instead = nearest.instead.as_ref().map(|text| format!(", where it has {text}"));
    let change = changed + &instead.unwrap_or_default();
    let paths = match divergence {
        Some(_) => "The two runs first part here:",
        None => "No branch was found at which the two runs part.",
    };
    Some(format!("The nearest passing input differs in {change}. {paths}"))
}

/// The branch, and where each run goes from it.
pub fn ways(
    Explanation { divergence, .. }: &Explanation,
) -> Vec<(&'static str, Result<&Frame, &'static str>)> {
    divergence.as_ref().map_or(Vec::new(), |divergence| {
        vec![
            ("Branch:", Ok(&divergence.branch)),
            ("Failing:", divergence.failing.as_ref().ok_or("fails before another branch")),
            ("Passing:", divergence.passing.as_ref().ok_or("ends with no other branch")),
        ]
    })
}

/// Such as "byte 3" or "bytes 3, 8 to 11 and 20".
fn list(history: &History, decisions: &[usize]) -> String {
    const MOST: usize = 8;
    let number = |at: &usize| history.number(*at).to_string();
    let runs: Vec<&[usize]> = decisions.chunk_by(|a, b| a + 1 == *b).collect();
    let (shown, hidden) = runs.split_at(runs.len().min(MOST));
    let mut parts = Vec::new();
    for run in shown {
        match run {
            [first, _, .., last] => parts.push(format!("{} to {}", number(first), number(last))),
            _ => parts.extend(run.iter().map(number)),
        }
    }
    parts.extend((!hidden.is_empty()).then(|| format!("{} more", hidden.concat().len())));
    let (noun, last) = (history.noun(), parts.pop().unwrap_or_default());
    match decisions.len() {
        1 => format!("{noun} {last}"),
        _ if parts.is_empty() => format!("{noun}s {last}"),
        _ => format!("{noun}s {} and {last}", parts.join(", ")),
    }
}
