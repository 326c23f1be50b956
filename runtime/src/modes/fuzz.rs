//! Supervises a search: reports its progress, then saves and confirms what it finds.

use crate::cage::{Cage, Ending, Output};
use crate::engine::{self, Plan};
use crate::events::{self, Confirmation, Event, Finding};
use crate::failure::{Breach, Failure};
use crate::options::Options;
use crate::replay::Replayer;
use crate::stats::Status;
use crate::sys::slot::{Header, Phase};
use crate::sys::{counters, files};
use crate::{exit, Result};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// An input that is interrupted after this long is worth keeping.
const SLOW: Duration = Duration::from_secs(1);

pub fn run(options: &Options) -> Result<i32> {
    if counters::edge_count() == 0 {
        return Err("this binary has no coverage counters\nBuild it with `cargo fuzzpath build`."
            .to_owned());
    }
    super::check_artifact_folder(options)?;
    let mut progress = Progress::new(options);
    let plan = Plan::new(options)?;
    Event::Started {
        seed: plan.seed,
        edges: counters::edge_count(),
        files: plan.stored.files.len(),
    }
    .send();

    // The subcommand's status must stay readable, whatever the target prints.
    let output = if events::is_connected() { Output::Capture } else { Output::Inherit };
    let mut cage = Cage::new(options.limits(), output)?;
    cage.hash_seed = Some(plan.seed);
    let ending = cage.run(
        |target| engine::search(target, plan),
        |header, peak_bytes| progress.tick(header, peak_bytes),
    )?;

    progress.update(cage.slot(), cage.peak_bytes);
    let status = &progress.status;
    if events::is_connected() || !matches!(ending, Ending::Failed(_)) {
        Event::Done(status).send();
    }
    let code = match ending {
        Ending::Finished => exit::OK,
        Ending::Interrupted => {
            if status.stalled >= SLOW {
                save_slow_input(options, status.stalled, &cage.slot().input());
            }
            exit::INTERRUPTED
        }
        Ending::Failed(failure) => report(options, *failure, &cage.slot().input())?,
    };
    if options.print_final_stats {
        events::print_final_stats(status);
    }
    Ok(code)
}

/// A search that seems frozen is just when people press Ctrl-C.
fn save_slow_input(options: &Options, stalled: Duration, input: &[u8]) {
    let path = super::named_by_contents(options, "slow-unit-", input);
    let fate = match files::write(&path, input) {
        Ok(()) => format!("saved as {}", path.display()),
        Err(error) => format!("not saved ({error}): b\"{}\"", input.escape_ascii()),
    };
    Event::Warning(&format!(
        "the last input had run for {} s and may hang; it is {fate}",
        stalled.as_secs()
    ))
    .send();
}

/// Saves a failing input, before anything else can go wrong, and then runs it alone.
fn report(options: &Options, mut failure: Failure, input: &[u8]) -> Result<i32> {
    let path = super::artifact_path(options, failure.kind, input);
    let existed = path.exists();
    let saved = files::write(&path, input);
    if let Err(error) = &saved {
        Event::Warning(&format!("cannot save the failing input as {}: {error}", path.display()))
            .send();
    }
    let confirmation = confirm(options, &mut failure, input)?;
    if confirmation == Confirmation::Growth && !existed {
        let _ = std::fs::remove_file(&path);
    }
    let file = (saved.is_ok() && confirmation != Confirmation::Growth).then_some(&*path);
    let value = super::value_for_report(options, input);
    Event::Found(&Finding { failure: &failure, input, value, file, is_new: true, confirmation })
        .send();
    Ok(failure.kind.exit_code())
}

fn confirm(options: &Options, failure: &mut Failure, input: &[u8]) -> Result<Confirmation> {
    let mut replayer = Replayer::new(options.limits())?;
    Ok(match (replayer.run(input), failure.breach) {
        (Ok(Ending::Failed(alone)), _) if alone.identity() == failure.identity() => {
            // This one's output is that of the failing run and no other.
            *failure = *alone;
            Confirmation::Reproduced
        }
        (Ok(Ending::Failed(_)), _) => Confirmation::Differed,
        (Ok(Ending::Finished), Some(Breach::Memory { limit, .. }))
            if replayer.peak_bytes() < limit / 2 =>
        {
            Confirmation::Growth
        }
        (Ok(Ending::Finished), _) => Confirmation::NotReproduced,
        (Ok(Ending::Interrupted) | Err(_), _) => Confirmation::Unchecked,
    })
}

/// Turns the worker's gauges into status events, and ends the search when its time is up.
struct Progress {
    started: Instant,
    total_time: Option<Duration>,
    plateau: Option<Duration>,
    status: Status,
    is_loaded: bool,
    last_run: Duration,
    last_find: Duration,
    last_edge: Duration,
    next_report: Duration,
}

impl Progress {
    fn new(options: &Options) -> Self {
        Self {
            started: Instant::now(),
            total_time: options.total_time,
            plateau: options.plateau,
            last_edge: Duration::ZERO,
            status: Status::default(),
            is_loaded: false,
            last_run: Duration::ZERO,
            last_find: Duration::ZERO,
            next_report: Duration::ZERO,
        }
    }

    fn tick(&mut self, header: &Header, peak_bytes: u64) {
        self.update(header, peak_bytes);
        let elapsed = self.status.elapsed;
        let is_on_plateau = self.plateau.is_some_and(|limit| elapsed - self.last_edge >= limit);
        if is_on_plateau || self.total_time.is_some_and(|limit| elapsed >= limit) {
            header.stop.store(true, Relaxed);
        }
        if elapsed >= self.next_report {
            Event::Progress(&self.status).send();
            self.delay_report();
        }
    }

    fn delay_report(&mut self) {
        let elapsed = self.status.elapsed;
        let in_a_log = (elapsed / 4).clamp(Duration::from_secs(1), Duration::from_secs(60));
        self.next_report =
            elapsed + if events::is_connected() { Duration::from_millis(100) } else { in_a_log };
    }

    fn update(&mut self, header: &Header, peak_bytes: u64) {
        let (gauges, elapsed) = (&header.gauges, self.started.elapsed());
        if header.runs.load(Relaxed) != self.status.runs || header.phase() != Phase::Target {
            self.last_run = elapsed;
        }
        if gauges.finds.get() != self.status.finds {
            self.last_find = elapsed;
        }
        if gauges.edges.get() != self.status.edges || !self.is_loaded {
            self.last_edge = elapsed;
        }
        self.status = Status {
            elapsed,
            runs: header.runs.load(Relaxed),
            rejected: header.rejected.load(Relaxed),
            edges: gauges.edges.get(),
            total_edges: counters::edge_count() as u64,
            features: gauges.features.get(),
            paths: gauges.paths.get(),
            corpus: gauges.corpus.get(),
            corpus_bytes: gauges.corpus_bytes.get(),
            finds: gauges.finds.get(),
            since_find: elapsed - self.last_find,
            stalled: elapsed - self.last_run,
            edge_finds: gauges.edge_finds.get(),
            runs_to_next_edge: gauges.runs_to_next_edge.get(),
            peak_bytes,
        };
        if !self.is_loaded && gauges.is_loaded.get() != 0 {
            self.is_loaded = true;
            Event::Loaded(&self.status).send();
            self.delay_report();
        }
    }
}
