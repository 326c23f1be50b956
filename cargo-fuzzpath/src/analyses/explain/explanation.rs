//! Gathers what there is to learn about one failing input.

use super::curve::Curve;
use super::divergence::{self, Divergence};
use super::history::History;
use super::nearest::{self, Nearest};
use super::oracle::TimedOracle;
use super::sampling::{self, Extent};
use super::trials::Trials;
use crate::analyses::inspect;
use crate::base::{interrupt, log};
use crate::common::failure::{Failure, Kind};
use crate::launch::Launcher;
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::time::Duration;

/// All that was learnt about one failing input.
pub struct Explanation {
    pub failure: Failure,
    pub history: History,
    pub curve: Curve,
    pub extent: Extent,
    pub nearest: Option<Nearest>,
    pub divergence: Option<Divergence>,
    pub seed: u64,
    pub runs: u64,
    /// Runs that failed in another way.
    pub other_failures: u64,
}

/// Explains a failing input, and tells `on_failure` once it has seen it fail. Gives nothing if the
/// user interrupts before then.
pub fn explain(
    launcher: &Launcher,
    input: &Path,
    seed: u64,
    time: Duration,
    on_failure: impl FnOnce(&Failure),
) -> Result<Option<Explanation>> {
    let status_line = launcher.status_line();
    status_line.show("running the input until it fails".to_owned());
    let explanation = launcher.with_oracle(input, |failure, oracle| {
        status_line.clear();
        on_failure(&failure);
        measure(failure, seed, TimedOracle::new(oracle, status_line, time))
    })?;
    let Some(mut explanation) = explanation else { return Ok(None) };
    if !interrupt::has_happened() {
        if let Err(error) = compare(launcher, &mut explanation) {
            log::warning(&format!("cannot compare with a passing input: {error:#}"));
        }
    }
    Ok(Some(explanation))
}

fn measure(failure: Failure, seed: u64, mut oracle: TimedOracle) -> Explanation {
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
    let Some(decoded) = inspect::decode(launcher, &passing)?.and_then(|mut all| all.pop()) else {
        return Ok(());
    };
    nearest.describe(decoded, &failure.input);
    fs::write(&passing, &nearest.input)?;
    fs::write(&failing, &history.input)?;
    let is_hang = failure.kind() == Kind::Timeout;
    explanation.divergence = divergence::find(launcher, [&failing, &passing], is_hang)?;
    Ok(())
}
