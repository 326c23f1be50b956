//! One hunt, from a crate's API to the summary.

use super::finding::Finding;
use super::news::{News, Summary};
use super::presentation::Presenter;
use super::quarry::Quarry;
use super::runners::{self, Runner};
use super::searchers::{Effort, Searchers};
use super::triage::Triage;
use super::writing;
use crate::analyses::approach::Approach;
use crate::analyses::coverage::{self, File, Merged};
use crate::analyses::standing::{Now, Standings};

use crate::base::{interrupt, log, Outcome, StatusLine};
use crate::common::events::Sanitized;

use crate::launch::twin::{Priority, Workshop};
use crate::launch::{LaunchOptions, Stdout};
use crate::project::api::Function;
use crate::project::hunt::Plan;
use crate::project::revision::Since;
use crate::project::Target;
use anyhow::{ensure, Result};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// What the search of a hunt has come to.
struct Effect {
    elapsed: Duration,
    runs: u64,
    sanitized: Sanitized,
    is_unfinished: bool,
    has_searched: bool,
    has_failed: bool,
}

/// Hunts in one crate.
pub fn hunt(
    quarry: &Quarry,
    effort: Effort,
    since: Option<&Since>,
    (options, stdout): (&LaunchOptions, Stdout),
    listener: &mut dyn FnMut(News),
) -> Result<Outcome> {
    let plan = Plan::of(&quarry.api, quarry.has_unsafe_code());
    let (project, program, layout) = writing::write(quarry, &plan, &options.build, listener)?;
    let launchers = runners::launchers(&project, &program, (options, stdout))?;
    let standings = Standings::new(
        &Vec::from_iter(project.targets()),
        since.map(|it| &it.revision),
        options,
        stdout,
    );
    let mut triage = Triage::new(&layout, &launchers, &standings)?;
    for launcher in &launchers {
        let fixed = standings.check(launcher).into_iter().filter(|it| matches!(it.1, Now::Passes));
        fixed.for_each(|(entry, _)| listener(News::Fixed(launcher, entry)));
    }
    let scope = quarry.paths.first().map(|_| layout.narrowed(&|function| quarry.wants(function)));
    scope.iter().flat_map(|it| &it.needless).for_each(|call| triage.ledger.add(&["call", call]));
    let runners = runners::of(&layout, &launchers, scope.as_ref().map(|it| &it.entries[..]))?;
    triage.scope = scope.map(|it| it.meant);
    let (launcher, (samples, files)) = (runners[0].launcher, runners::samples(quarry, &runners)?);
    let mut functions = layout.functions();
    functions.retain(|(function, _)| quarry.wants(function));
    let called =
        BTreeSet::from_iter(functions.iter().filter(|it| it.1.is_none()).map(|it| &it.0.paths[0]));
    let (targets, calls, Effort { seed, jobs, .. }) = (runners.len(), called.len(), effort);
    listener(News::Started { folder: &program.folder, targets, calls, samples: files, seed, jobs });
    let presenter = Presenter::new(&triage, &quarry.probe);
    for runner in &runners {
        presenter.add(triage.resume(runner.launcher)?);
    }
    // Ctrl-C may come between two turns, and the bugs so far are still to be told of.
    let _delay = interrupt::delay_exit();
    if let Some(Since { changes, .. }) = since {
        let approaches =
            Approach::of_all(&Vec::from_iter(runners.iter().map(|it| it.launcher)), changes)?;
        runners.iter().zip(approaches).for_each(|(runner, it)| *runner.approach.lock() = Some(it));
    }
    let Effect { elapsed, runs, sanitized, is_unfinished, has_searched, has_failed } =
        Workshop::during(Priority::Usual, |workshop| {
            let searchers = Searchers::new(&runners, &presenter, (&samples, workshop), effort);
            search((&searchers, &presenter), jobs, launcher.status_line(), listener)
        });
    ensure!(
        has_searched || interrupt::has_happened() || !triage.findings.lock().is_empty(),
        "no target of `{}` could be fuzzed\nThe warnings above say why.",
        quarry.library.package
    );
    let scrutiny = runners.iter().map(|it| it.scrutiny.lock().clone()).max().unwrap_or_default();
    let coverage = (!interrupt::has_happened())
        .then(|| lines(&runners, since.is_some(), options, stdout))
        .flatten();
    let findings = triage.finish();
    let has_finding = |function: &Function| {
        findings
            .iter()
            .filter_map(|it| layout.function_of(it.call()))
            .any(|it| it.paths == function.paths)
    };
    for (function, reason) in functions.iter_mut().filter(|it| it.1.is_none() && !has_finding(it.0))
    {
        *reason = coverage
            .as_ref()
            .filter(|it| never_ran(function, &it.files))
            .map(|_| "no input that passes reaches it".to_owned());
    }
    merge_namesakes(&mut functions);
    let outcome = Outcome::of_targets(findings.iter().any(Finding::counts), has_failed);
    let summary = Summary {
        library: quarry.library,
        launcher,
        outcome,
        seed,
        elapsed,
        runs,
        scrutiny,
        sanitized,
        targets,
        is_unfinished,
        findings,
        coverage,
        lacks_revision: standings.lacks_revision(),
        functions,
    };
    listener(News::Ended(&summary));
    Ok(outcome)
}

/// Searches in other threads, while this one shows their progress and their bugs. One more gets the bugs
/// ready, and the others join it when they are done.
fn search(
    (searchers, presenter): (&Searchers, &Presenter),
    jobs: usize,
    status_line: &StatusLine,
    listener: &mut dyn FnMut(News),
) -> Effect {
    const TICK: Duration = Duration::from_millis(50);
    // Each searcher holds a share, which it loses even if it panics.
    let (started, searching, (sender, bugs)) = (Instant::now(), Arc::new(()), mpsc::channel());
    let at_work = &Arc::downgrade(&searching);
    let work = |searching: Option<Arc<()>>, sender: mpsc::Sender<_>| {
        let elapsed = searching.map(|_held| {
            searchers.work();
            let elapsed = started.elapsed();
            searchers.catch_up();
            elapsed
        });
        loop {
            let is_over = at_work.strong_count() == 0;
            match presenter.next(is_over) {
                Some(bug) => _ = sender.send(bug),
                None if is_over => return elapsed,
                None => std::thread::sleep(TICK),
            }
        }
    };
    let elapsed = std::thread::scope(|scope| {
        let senders = std::iter::repeat_n(Some(searching), jobs)
            .chain([None])
            .zip(std::iter::repeat_n(sender, jobs + 1));
        let threads =
            Vec::from_iter(senders.map(|(share, sender)| scope.spawn(move || work(share, sender))));
        loop {
            match bugs.recv_timeout(2 * TICK) {
                Ok(bug) => status_line.interject(|| listener(News::Bug(&bug))),
                Err(RecvTimeoutError::Timeout) => {
                    status_line.show(searchers.progress(started.elapsed()))
                }
                Err(RecvTimeoutError::Disconnected) => break status_line.clear(),
            }
        }
        let ends = threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        ends.flatten().max().unwrap_or_default()
    });
    let sanitized = *searchers.sanitized.lock();
    let is_unfinished = searchers.schedule.lock().lively() > 0;
    Effect {
        elapsed,
        runs: searchers.runs.load(Relaxed),
        sanitized,
        is_unfinished,
        has_searched: searchers.turns.load(Relaxed) > 0,
        has_failed: searchers.has_failed.load(Relaxed),
    }
}

fn lines<'a>(
    runners: &[Runner<'a>],
    counts_failures: bool,
    options: &'a LaunchOptions,
    stdout: Stdout,
) -> Option<Merged<'a>> {
    log::note("Counting the lines that were reached");
    let inputs = |target: Target<'a>| match counts_failures {
        true => (target, coverage::with_failures(target, target.input_folders())),
        false => (target, target.input_folders()),
    };
    let merged = coverage::of(
        runners.iter().map(|it| inputs(it.launcher.target())).collect(),
        options,
        stdout,
    );
    merged.inspect_err(|error| log::warning(&format!("cannot count lines: {error:#}"))).ok()
}

/// Leaves one function for each path, as for an operator with many right sides: one that was called, if any.
pub(super) fn merge_namesakes(functions: &mut Vec<(&Function, Option<String>)>) {
    functions.sort_by(|a, b| (&a.0.paths[0], &a.1).cmp(&(&b.0.paths[0], &b.1)));
    functions.dedup_by_key(|(function, _)| function.paths[0].clone());
}

/// Whether the counts show that a function never ran.
fn never_ran(function: &Function, files: &[File]) -> bool {
    let (path, line) = &function.place;
    let mut counted =
        files.iter().filter(|file| file.path == *path).flat_map(|file| &file.functions);
    counted.find(|it| it.line == *line).is_some_and(|it| it.calls == 0)
}
