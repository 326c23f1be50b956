//! Temporal fault localization: keeps an input up to each moment, draws random futures, and
//! measures how often the failure returns. See `docs/minimizing.md`.

mod chart;
mod curve;
mod divergence;
#[path = "../../embedded/runtime/timeline/format.rs"]
#[allow(dead_code)]
mod format;
mod history;
mod listing;
mod nearest;
mod oracle;
mod page;
mod sampling;
mod statistics;
mod story;
mod terminal;
#[cfg(test)]
mod tests;
mod trials;

pub use page::page;
pub use terminal::print;

use crate::analyses::inspect;
use crate::base::events::Finding;
use crate::base::{interrupt, log};
use crate::launch::Launcher;
use crate::report;
use anyhow::Result;
use curve::Curve;
use divergence::Divergence;
use history::History;
use nearest::Nearest;
use oracle::TimedOracle;
use sampling::Extent;
use std::fs;
use std::path::Path;
use std::time::Duration;
use trials::Trials;

/// All that was learnt about one failing input.
pub struct Explanation {
    failure: Finding,
    history: History,
    curve: Curve,
    extent: Extent,
    nearest: Option<Nearest>,
    divergence: Option<Divergence>,
    seed: u64,
    runs: u64,
    /// Runs that failed in another way.
    other_failures: u64,
}

/// Explains a failing input. Gives nothing if the user interrupts before anything is measured.
pub fn run(
    launcher: &Launcher,
    input: &Path,
    seed: u64,
    time: Duration,
) -> Result<Option<Explanation>> {
    let status_line = launcher.status_line();
    status_line.show("running the input until it fails".to_owned());
    let explanation = launcher.with_oracle(input, |finding, oracle| {
        status_line.clear();
        let headline = report::headline(launcher, &finding);
        log::note(format_args!("Explaining the {headline}, with seed {seed}"));
        measure(finding, seed, TimedOracle::new(oracle, status_line, time))
    })?;
    let Some(mut explanation) = explanation else { return Ok(None) };
    if !interrupt::has_happened() {
        if let Err(error) = compare(launcher, &mut explanation) {
            log::warning(&format!("cannot compare with a passing input: {error:#}"));
        }
    }
    Ok(Some(explanation))
}

fn measure(failure: Finding, seed: u64, mut oracle: TimedOracle) -> Explanation {
    let history = History::new(&failure.input, seed);
    let mut trials = Trials::new(&history);
    let extent = sampling::sample(&mut trials, &mut |input| oracle.ask(input));
    let curve = Curve::of(&trials);
    // Where the sampling ran out of time, the branch is the most that can still be learnt.
    oracle.allowed += oracle.allowed / 4;
    let nearest = nearest::find(&trials, &curve, &mut |input| oracle.ask(input));
    let TimedOracle { runs, other_failures, .. } = oracle;
    let divergence = None;
    Explanation { failure, history, curve, extent, nearest, divergence, seed, runs, other_failures }
}

/// Learns how the nearest passing input's value and path differ from the failing one's.
fn compare(launcher: &Launcher, explanation: &mut Explanation) -> Result<()> {
    let Explanation { failure, history, nearest: Some(nearest), .. } = explanation else {
        return Ok(());
    };
    let folder = tempfile::tempdir()?;
    let [failing, passing] = ["failing", "passing"].map(|name| folder.path().join(name));
    fs::write(&passing, &nearest.input)?;
    let Some(decoded) = inspect::decode(launcher, &passing)? else { return Ok(()) };
    nearest.describe(decoded, &failure.input);
    fs::write(&passing, &nearest.input)?;
    fs::write(&failing, &history.input)?;
    let is_hang = failure.kind == "timeout";
    explanation.divergence = divergence::find(launcher, [&failing, &passing], is_hang)?;
    Ok(())
}
