//! One hunt, from a crate's API to the summary.

use super::finding::Finding;
use super::news::{News, Summary};
use super::presentation::Presenter;
use super::quarry::Quarry;
use super::schedule::Schedule;
use super::searchers::{Runner, Searchers};
use super::seeding::Samples;
use super::triage::Triage;
use super::writing;
use crate::analyses::approach::Approach;
use crate::analyses::coverage::{self, File, Merged};
use crate::analyses::standing::{Now, Standings};
use crate::base::units::{counted, show_count, show_duration};
use crate::base::{interrupt, log, Outcome, Shared, StatusLine};
use crate::common::events::Sanitized;
use crate::launch::pair::Scrutiny;
use crate::launch::twin::{Priority, Workshop};
use crate::launch::{LaunchOptions, Launcher, Stdout};
use crate::project::api::Function;
use crate::project::hunt::{samples, Entry, Layout, Plan, Style};
use crate::project::revision::Since;
use crate::project::Target;
use anyhow::{ensure, Context, Result};
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How much a hunt may do.
#[derive(Clone, Copy)]
pub struct Effort {
    pub time: Option<Duration>,
    /// Whether it may end before then, when no target finds anything any more.
    pub ends_by_itself: bool,
    pub runs: Option<u64>,
    pub jobs: usize,
    pub seed: u64,
}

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
    let mut launchers: Vec<Launcher> = Vec::new();
    for target in project.targets().filter(|target| target.program() == program.name) {
        launchers.push(Launcher::after(launchers.last(), target, options, stdout)?);
    }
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
    let runners = runners(&layout, &launchers, scope.as_ref().map(|it| &it.entries[..]));
    triage.scope = scope.map(|it| it.meant);
    let launcher = runners.first().context("nothing that those paths name can be called\nHunt without them, for the reason of each function.")?.launcher;
    let parsers = runners.iter().filter_map(|it| it.parsers).max();
    let files = parsers.map(|_| samples::find(quarry.library, &quarry.folder)).unwrap_or_default();
    let mut functions = layout.functions();
    functions.retain(|(function, _)| quarry.wants(function));
    let called =
        BTreeSet::from_iter(functions.iter().filter(|it| it.1.is_none()).map(|it| &it.0.paths[0]));
    let (targets, calls, Effort { seed, jobs, .. }) = (runners.len(), called.len(), effort);
    listener(News::Started {
        folder: &program.folder,
        targets,
        calls,
        samples: files.len(),
        seed,
        jobs,
    });
    let presenter = Presenter::new(&triage, &quarry.probe);
    for runner in &runners {
        presenter.add(triage.resume(runner.launcher)?);
    }
    // Ctrl-C may come between two turns, and the bugs so far are still to be told of.
    let _delay = interrupt::delay_exit();
    let (samples, started) = (Samples::of(&files, parsers.unwrap_or_default())?, Instant::now());
    let mut schedule = Schedule::new(
        targets,
        effort.time.unwrap_or_default() * jobs as u32,
        effort.ends_by_itself,
    );
    if let Some(Since { changes, .. }) = since {
        let approaches =
            Approach::of_all(&Vec::from_iter(runners.iter().map(|it| it.launcher)), changes)?;
        for (at, approach) in approaches.into_iter().enumerate() {
            schedule.weigh(at, runners[at].approach.lock().insert(approach).weight());
        }
    }
    let Effect { elapsed, runs, sanitized, is_unfinished, has_searched, has_failed } =
        Workshop::during(Priority::Usual, |workshop| {
            let searchers = Searchers {
                runners: &runners,
                triage: &triage,
                presenter: &presenter,
                samples: &samples,
                workshop,
                schedule: Shared::new(schedule),
                deadline: effort.time.map(|time| started + time),
                runs_each: effort.runs.map(|runs| runs.div_ceil(targets as u64)),
                seed,
                runs: 0.into(),
                sanitized: Shared::default(),
                turns: 0.into(),
                has_failed: false.into(),
            };
            search(&searchers, jobs, launcher.status_line(), listener)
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

/// The targets that take part, parsers and large ones first.
fn runners<'a>(
    layout: &Layout,
    launchers: &'a [Launcher],
    only: Option<&[&Entry]>,
) -> Vec<Runner<'a>> {
    let mut all = Vec::new();
    for launcher in launchers {
        let target = launcher.target();
        // The user may have added targets of their own.
        let entry = layout.entries.iter().find(|entry| entry.name == target.name);
        if only.is_none_or(|only| only.iter().any(|entry| entry.name == target.name)) {
            let kindred = entry.and_then(|entry| {
                target.project.target_named(layout.parser_of(entry)?.name.as_ref())
            });
            let parsers = entry.filter(|it| it.style != Style::Steps).map(|it| it.parsers);
            let rank = entry.map(|it| {
                (it.uses_files, it.style != Style::Parser, std::cmp::Reverse(layout.size_of(it)))
            });
            all.push((
                rank,
                Runner {
                    launcher,
                    parsers,
                    kindred: kindred.map(|it| it.corpus()),
                    scrutiny: Shared::default(),
                    approach: Shared::default(),
                },
            ));
        }
    }
    all.sort_by_key(|it| it.0);
    all.into_iter().map(|it| it.1).collect()
}

/// Searches in other threads, while this one shows their progress and their bugs. One more gets the bugs
/// ready, and the others join it when they are done.
fn search(
    searchers: &Searchers,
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
            match searchers.presenter.next(is_over) {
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
                    status_line.show(progress(searchers, started.elapsed()))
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

fn progress(searchers: &Searchers, elapsed: Duration) -> String {
    let (bugs, preconditions): (Vec<_>, Vec<_>) =
        searchers.triage.findings.lock().iter().map(|it| it.is_bug()).partition(|it| *it);
    let fields = [
        show_duration(elapsed.as_secs_f64()),
        format!("{} runs", show_count(searchers.runs.load(Relaxed))),
        format!(
            "{} of {} still finding",
            searchers.schedule.lock().lively(),
            counted(searchers.runners.len() as u64, "target")
        ),
        counted(bugs.len() as u64, "bug"),
        counted(preconditions.len() as u64, "precondition"),
    ];
    let is_waiting =
        |it: &Runner| *it.scrutiny.lock() == Scrutiny::Unfinished && !it.launcher.is_twin_settled();
    let sanitized = searchers.sanitized.lock().inputs;
    let twin = match sanitized {
        0 => searchers.runners.iter().any(is_waiting).then(|| "sanitizer building".to_owned()),
        inputs => Some(format!("sanitized {}", show_count(inputs))),
    };
    Vec::from_iter(fields.into_iter().chain(twin)).join(StatusLine::GAP)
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
fn merge_namesakes(functions: &mut Vec<(&Function, Option<String>)>) {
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
