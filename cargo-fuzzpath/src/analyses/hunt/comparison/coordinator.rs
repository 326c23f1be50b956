//! One comparison, from the API that two versions share to their distinct differences.

use super::super::coordinator::merge_namesakes;
use super::super::news::News;
use super::super::quarry::Quarry;
use super::super::searchers::{Effort, Judge, Searchers};
use super::super::{runners, writing};
use super::collector::Collector;
use super::difference::Difference;
use super::sorting::{self, Chart};
use crate::base::{interrupt, log, Outcome, StatusLine};
use crate::common::failure::Frame;
use crate::launch::twin::{Priority, Workshop};
use crate::launch::{LaunchOptions, Launcher, Stdout};
use crate::project::api::{Function, Library};

use crate::project::hunt::Plan;
use anyhow::{ensure, Context, Result};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The least time that shrinking gets in all. It gets half of the search's if that is more.
const LEAST_FOR_SORTING: Duration = Duration::from_secs(20);

/// What came of one.
pub struct Comparison<'a> {
    pub library: &'a Library,
    /// The earlier version, as the user named it.
    pub against: &'a str,
    /// One of its targets.
    pub launcher: &'a Launcher<'a>,
    pub outcome: Outcome,
    pub seed: u64,
    pub elapsed: Duration,
    pub runs: u64,
    pub targets: usize,
    pub differences: Vec<Difference<'a>>,
    /// Each function that both versions have, with the reason if it was not called.
    pub functions: Vec<(&'a Function, Option<String>)>,
}

/// Compares a crate with its earlier version, starting also from the corpora below `corpora`. `conclude` gets the result.
pub fn compare(
    quarry: &Quarry,
    (effort, corpora): (Effort, &Path),
    (options, stdout): (&LaunchOptions, Stdout),
    listener: &mut dyn FnMut(News),
    conclude: &dyn Fn(&Comparison) -> Result<Outcome>,
) -> Result<Outcome> {
    let earlier = quarry.earlier.as_ref().context("there is no version to compare with")?;
    let plan = Plan::comparing(&quarry.api, earlier.same.clone());
    let (project, program, layout) = writing::write(quarry, &plan, &options.build, listener)?;
    let all = runners::launchers(&project, &program, (options, stdout))?;
    let scope = quarry.paths.first().map(|_| layout.narrowed(&|function| quarry.wants(function)));
    let mut runners = runners::of(&layout, &all, scope.as_ref().map(|it| &it.entries[..]))?;
    let launchers = Vec::from_iter(runners.iter().map(|it| it.launcher));
    let (collector, (samples, files)) =
        (Collector::new(&launchers)?, runners::samples(quarry, &runners)?);
    scope
        .iter()
        .flat_map(|it| &it.needless)
        .for_each(|call| collector.ledger().add(&["call", call]));
    for runner in &mut runners {
        let target = runner.launcher.target();
        runner.kindred.extend([collector.folder(target), corpora.join(target.name)]);
    }
    let mut functions = layout.functions();
    functions.retain(|(function, _)| quarry.wants(function));
    merge_namesakes(&mut functions);
    let (targets, calls, Effort { seed, jobs, .. }) =
        (runners.len(), functions.iter().filter(|it| it.1.is_none()).count(), effort);
    listener(News::Started { folder: &program.folder, targets, calls, samples: files, seed, jobs });

    let (launcher, started) = (launchers[0], Instant::now());
    let (runs, turns, has_failed) = Workshop::during(Priority::Usual, |workshop| {
        let searchers = Searchers::new(&runners, &collector, (&samples, workshop), effort);
        search(&searchers, jobs, launcher.status_line());
        (
            searchers.runs.load(Relaxed),
            searchers.turns.load(Relaxed),
            searchers.has_failed.load(Relaxed),
        )
    });
    let (elapsed, mut candidates) = (started.elapsed(), Vec::new());
    log::note("Telling the differences apart");
    let chart = Chart::of(&launchers, collector.ledger())?;
    for launcher in &launchers {
        collector.meet_the_rest(launcher)?;
        candidates.extend(Difference::of(launcher, &collector.files(launcher.target())?)?);
    }
    candidates.retain(|it| scope.as_ref().is_none_or(|scope| scope.meant.contains(&*it.call)));
    ensure!(
        turns > 0 || !candidates.is_empty(),
        "no target of `{}` could be fuzzed\nThe warnings above say why.",
        quarry.library.package
    );
    let mut differences = chart.sort(candidates, &layout, LEAST_FOR_SORTING.max(elapsed / 2))?;
    launcher.status_line().clear();
    ensure!(!interrupt::has_happened(), "interrupted");
    sorting::store(&launchers, &mut differences)?;
    differences.sort_by(|a, b| a.call.cmp(&b.call));
    for Difference { failure, call, .. } in
        differences.iter_mut().filter(|it| it.failure.label().is_some())
    {
        // The harness raised it, which tells nobody anything.
        let place = |it: &Function| Frame {
            function: it.paths[0].clone(),
            file: it.place.0.to_string_lossy().into(),
            line: it.place.1 as u32,
            column: 0,
        };
        (failure.location, failure.frames) = (layout.function_of(call).map(place), Vec::new());
    }
    let (outcome, against) =
        (Outcome::of_targets(!differences.is_empty(), has_failed), &earlier.name);
    conclude(&Comparison {
        library: quarry.library,
        against,
        launcher,
        outcome,
        seed,
        elapsed,
        runs,
        targets,
        differences,
        functions,
    })
}

/// Searches in other threads, while this one shows their progress.
fn search(searchers: &Searchers, jobs: usize, status_line: &StatusLine) {
    let started = Instant::now();
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..jobs).map(|_| scope.spawn(|| searchers.work())));
        while threads.iter().any(|thread| !thread.is_finished()) {
            status_line.show(searchers.progress(started.elapsed()));
            std::thread::sleep(Duration::from_millis(50));
        }
    });
    status_line.clear();
}
