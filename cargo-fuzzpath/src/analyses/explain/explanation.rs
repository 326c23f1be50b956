//! Gathers what there is to learn about one failing input.

use super::causes::{self, Diagnosis};
use super::curve::Curve;
use super::divergence::{self, Divergence};
use super::faults;
use super::history::History;
use super::hunted;
use super::nearest::{self, Nearest};
use super::oracle::TimedOracle;
use super::sampling::{self, Extent};
use super::trials::Trials;
use crate::analyses::inspect;
use crate::base::{interrupt, log};
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::launch::Launcher;
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

const MOST_CAUSES: usize = 4;
/// The search for them takes no longer than this, nor than two thirds of all the time.
const TIME_FOR_CAUSES: Duration = Duration::from_secs(30);
/// How long a report waits for its cause.
const TIME_IN_BRIEF: Duration = Duration::from_millis(1500);

/// All that was learnt about one failing input.
pub struct Explanation {
    pub failure: Failure,
    pub diagnosis: Diagnosis,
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

/// Explains a failing input. It tells `on_failure` once it has seen it fail, and `on_diagnosis` before it measures
/// the curve. Gives nothing if the user interrupts before the first.
pub fn explain(
    launcher: &Launcher,
    input: &Path,
    (seed, time): (u64, Duration),
    on_failure: impl FnOnce(&Failure),
    on_diagnosis: impl FnOnce(&Failure, &Diagnosis),
) -> Result<Option<Explanation>> {
    let (status_line, started) = (launcher.status_line(), Instant::now());
    status_line.show("running the input until it fails".to_owned());
    let explanation = launcher.with_oracle(input, (time, false), |failure, oracle| {
        status_line.clear();
        on_failure(&failure);
        // The first run of a hang has taken a quarter of the time.
        let started = if failure.kind() == Kind::Timeout { started } else { Instant::now() };
        let mut oracle = TimedOracle::new(oracle, status_line, started);
        let share = TIME_FOR_CAUSES.min(time.saturating_sub(oracle.elapsed()) * 2 / 3);
        let mut diagnosis = diagnose(&mut oracle, launcher, &failure, (MOST_CAUSES, share));
        hunted::restate(launcher, &failure, &mut diagnosis);
        status_line.clear();
        on_diagnosis(&failure, &diagnosis);
        (measure(failure, diagnosis, (seed, time), oracle), started)
    })?;
    let Some((mut explanation, started)) = explanation else { return Ok(None) };
    if !interrupt::has_happened() {
        if let Err(error) = compare(launcher, &mut explanation, started.elapsed() < time - time / 5)
        {
            log::warning(&format!("cannot compare with a passing input: {error:#}"));
        }
    }
    Ok(Some(explanation))
}

/// The likeliest cause of a failure that is about to be reported, if that is found soon.
pub fn in_brief(launcher: &Launcher, failure: &Failure) -> Option<Diagnosis> {
    let is_sure = failure.confirmation == Confirmation::Reproduced && failure.history.is_empty();
    let file = failure.file.as_ref().filter(|_| is_sure && !interrupt::has_happened())?;
    let (started, launcher) = (Instant::now(), launcher.showing(failure).ok()?);
    let diagnosis = launcher.with_oracle(
        file,
        (TIME_IN_BRIEF, failure.kind() == Kind::Timeout),
        |again, oracle| {
            let (mut oracle, left) = (
                TimedOracle::new(oracle, launcher.status_line(), started),
                TIME_IN_BRIEF.saturating_sub(started.elapsed()),
            );
            // Some of a hunted target's are dropped.
            let most = if launcher.target().is_hunted() { MOST_CAUSES } else { 1 };
            again
                .is_same_as(failure)
                .then(|| (diagnose(&mut oracle, &launcher, &again, (most, left)), again))
        },
    );
    let (mut diagnosis, again) = diagnosis.ok()??.filter(|it| it.0.is_finished)?;
    hunted::restate(&launcher, &again, &mut diagnosis);
    diagnosis.causes.truncate(1);
    Some(diagnosis)
}

fn diagnose(
    oracle: &mut TimedOracle,
    launcher: &Launcher,
    failure: &Failure,
    (most, time): (usize, Duration),
) -> Diagnosis {
    oracle.allowed = oracle.elapsed() + time;
    faults::find(oracle, launcher.target(), failure, most).unwrap_or_else(|| {
        let left = oracle.allowed.saturating_sub(oracle.elapsed());
        causes::find(oracle, failure, hunted::separator(launcher, &failure.input), (most, left))
    })
}

fn measure(
    failure: Failure,
    diagnosis: Diagnosis,
    (seed, time): (u64, Duration),
    mut oracle: TimedOracle,
) -> Explanation {
    // Where the sampling runs out of time, the branch is the most that can still be learnt.
    oracle.allowed = time - time / 5;
    let history = History::new(&failure.input, seed);
    let mut trials = Trials::new(&history);
    let extent = sampling::sample(&mut trials, &mut |input| oracle.ask(input));
    let (mut curve, fault) = (Curve::of(&trials), diagnosis.fault());
    // Whatever comes before a fault sets the state up for that.
    let first = fault.map_or(0, |it| it.at);
    curve.decisive.retain(|&at| at >= first);
    oracle.allowed = time;
    let blamed = diagnosis.causes.first().map_or(0..0, |it| it.at..it.at + it.length);
    let nearest = match fault.filter(|it| it.passes) {
        Some(fault) => Some(Nearest { input: fault.cured.clone(), changed: blamed, instead: None }),
        None => nearest::find(&trials, &curve, blamed, &mut |input| oracle.ask(input)),
    };
    let TimedOracle { runs, other_failures, .. } = oracle;
    let divergence = None;
    Explanation {
        failure,
        diagnosis,
        history,
        curve,
        extent,
        nearest,
        divergence,
        seed,
        runs,
        other_failures,
    }
}

/// Learns how the nearest passing input's value and path differ from the failing one's. Long paths take
/// seconds, so those are left out unless it `has_time`.
fn compare(launcher: &Launcher, explanation: &mut Explanation, has_time: bool) -> Result<()> {
    let Explanation { failure, history, diagnosis, nearest: Some(nearest), .. } = explanation
    else {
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
    if has_time || !causes::runs_away(failure) {
        // The runs part in the simulation first, which says nothing of the system.
        let struck = diagnosis.fault().and_then(|it| it.location.as_ref());
        let frames = failure
            .input
            .timeline()
            .into_iter()
            .flat_map(|it| &it.faults)
            .flat_map(|it| it.frames.iter().take_while(|&it| Some(it) != struck));
        let simulation =
            Vec::from_iter(frames.filter(|_| struck.is_some()).map(|it| it.file.as_str()));
        explanation.divergence =
            divergence::find(launcher, [&failing, &passing], (is_hang, &simulation))?;
    }
    Ok(())
}
