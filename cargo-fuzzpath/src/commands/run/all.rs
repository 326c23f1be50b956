//! `run --all`: shares a budget among all the targets, which take turns.

use super::search;
use super::summary::Summary;
use crate::base::escape::harmless;
use crate::base::units::{counted, grouped, show_duration};
use crate::base::{interrupt, Outcome};
use crate::cli::Run;
use crate::launch::{Budget, Launcher};
use crate::output::{json, stdout, table};
use crate::project::Target;
use crate::report;
use anyhow::{bail, Result};
use console::Alignment::{Left, Right};
use serde_json::json;
use std::time::{Duration, Instant};

/// Time that is left over is handed out again if that gives each target this much.
const SHORTEST_TURN: Duration = Duration::from_secs(1);

/// A target, and how it has fared.
struct Entrant<'a> {
    target: Target<'a>,
    /// There is none if it did not build.
    launcher: Option<Launcher<'a>>,
    summary: Option<Summary>,
    error: Option<String>,
    /// Whether more time would be of use.
    wants_time: bool,
}

pub fn run(arguments: &Run) -> Result<Outcome> {
    if arguments.time.is_none() && arguments.runs.is_none() && arguments.until_plateau.is_none() {
        bail!("--all needs a budget, or the first target would never end\nAdd one, such as `--time 10min`.");
    }
    let projects = arguments.launch.build.location.in_scope()?;
    let mut entrants = Vec::new();
    for project in &projects {
        for target in project.targets().take_while(|_| !interrupt::has_happened()) {
            entrants.push(Entrant::build(target, arguments));
        }
    }
    if interrupt::has_happened() {
        return Ok(Outcome::Interrupted);
    }
    if entrants.is_empty() {
        bail!("there is no target to fuzz\nAdd one with `cargo fuzzpath add NAME`.");
    }

    let started = Instant::now();
    let time_left = || arguments.time.map(|time| time.saturating_sub(started.elapsed()));
    round(&mut entrants, arguments, Budget { time: arguments.time, runs: arguments.runs });
    while let Some(time) = time_left().filter(|_| arguments.runs.is_none()) {
        let takers = entrants.iter().filter(|entrant| entrant.wants_time).count() as u32;
        if takers == 0 || time / takers < SHORTEST_TURN || interrupt::has_happened() {
            break;
        }
        round(&mut entrants, arguments, Budget { time: Some(time), runs: None });
    }
    Ok(conclude(&entrants))
}

/// Gives each target that wants one a turn. What one leaves of its time goes to those after it.
fn round(entrants: &mut [Entrant], arguments: &Run, budget: Budget) {
    let takers: Vec<_> = entrants.iter_mut().filter(|entrant| entrant.wants_time).collect();
    let (started, count) = (Instant::now(), takers.len() as u32);
    for (entrant, index) in takers.into_iter().zip(0..).take_while(|_| !interrupt::has_happened()) {
        // No target pays for the minimizing of another's failure.
        let share = |time: Duration| {
            (time.saturating_sub(started.elapsed()) / (count - index)).max(time / count)
        };
        let runs = budget.runs.map(|runs| (runs + u64::from(index)) / u64::from(count));
        entrant.take_turn(arguments, Budget { time: budget.time.map(share), runs });
    }
}

impl<'a> Entrant<'a> {
    fn build(target: Target<'a>, arguments: &'a Run) -> Self {
        let mut entrant =
            Self { target, launcher: None, summary: None, error: None, wants_time: true };
        match Launcher::build(target, &arguments.launch, json::stdout()) {
            Ok(launcher) => entrant.launcher = Some(launcher),
            Err(error) => entrant.give_up(&error),
        }
        entrant
    }

    fn take_turn(&mut self, arguments: &Run, budget: Budget) {
        let Some(launcher) = &self.launcher else { return };
        let summary = match search::run(launcher, arguments, Vec::new(), budget) {
            Ok(summary) => summary,
            Err(error) => return self.give_up(&error),
        };
        summary.print(launcher);
        let used_it_all = |time: Duration| summary.status.seconds >= time.as_secs_f64();
        self.wants_time = summary.failures.is_empty() && budget.time.is_some_and(used_it_all);
        match &mut self.summary {
            Some(earlier) => earlier.extend(summary),
            None => self.summary = Some(summary),
        }
    }

    fn give_up(&mut self, error: &anyhow::Error) {
        if !interrupt::has_happened() {
            stdout::error(error);
            self.error = error.to_string().lines().next().map(harmless);
        }
        self.wants_time = false;
    }

    fn row(&self) -> [String; 6] {
        let verdict = match (&self.error, self.launcher.as_ref().zip(self.summary.as_ref())) {
            (Some(error), _) => format!("error: {error}"),
            (None, None) => "not run".to_owned(),
            (None, Some((launcher, summary))) => match &summary.failures[..] {
                [] if summary.status.rejected == summary.status.runs.max(1) => {
                    "every input was rejected".to_owned()
                }
                [] => "no failure".to_owned(),
                [only] => format!("FAILED: {}", report::headline(launcher, &only.finding)),
                all => format!("FAILED: {}", counted(all.len() as u64, "distinct failure")),
            },
        };
        let figures = self.summary.as_ref().map(|Summary { status, .. }| {
            let edges = format!("{}/{}", status.edges, status.total_edges);
            [show_duration(status.seconds), grouped(status.runs), edges, grouped(status.corpus)]
        });
        let [time, runs, edges, corpus] = figures.unwrap_or_default();
        [self.target.label(), time, runs, edges, corpus, verdict]
    }
}

fn conclude(entrants: &[Entrant]) -> Outcome {
    for entrant in entrants {
        let mut fields = match entrant.launcher.as_ref().zip(entrant.summary.as_ref()) {
            Some((launcher, summary)) => summary.json(launcher),
            None => {
                json!({"package": entrant.target.project.package, "target": entrant.target.name, "failures": []})
            }
        };
        fields["error"] = json!(entrant.error);
        json::result("summary", fields);
    }
    stdout::result("");
    let columns = [
        ("target", Left),
        ("time", Right),
        ("runs", Right),
        ("edges", Right),
        ("corpus", Right),
        ("result", Left),
    ];
    table::print(columns, &entrants.iter().map(Entrant::row).collect::<Vec<_>>());
    let mut summaries = entrants.iter().filter_map(|entrant| entrant.summary.as_ref());
    let has_failed = summaries.any(|summary| !summary.failures.is_empty());
    let is_lacking =
        |entrant: &Entrant| entrant.error.is_some() || entrant.target.project.is_beside_unreadable;
    Outcome::of_targets(has_failed, entrants.iter().any(is_lacking))
}
