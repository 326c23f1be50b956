//! Runs every file in some folders, and goes on past those that fail.

use super::context::{of_file, Context};
use super::options::Grouping;
use super::{artifacts, confirm};
use crate::common::events::{Event, Status};
use crate::common::exit;
use crate::common::failure::{Confirmation, Failure, Kind};
use crate::executor::{Forked, Halt, Meanwhile, Observation, Observe, Outcome, Steps};
use crate::modes::files::{self, Listing};
use crate::process::monitor::Output;
use crate::sys::extension;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// How a batch's only file failed when it followed others, and the first of those.
type Suspicion = (Box<Failure>, usize);

/// A stretch of files that one worker is to run.
struct Batch {
    files: Range<usize>,
    suspicion: Option<Suspicion>,
}

struct Replay<'a> {
    context: &'a Context,
    grouping: Grouping,
    files: &'a [(u64, PathBuf)],
    executor: Forked,
    /// What is left to do, last first.
    batches: Vec<Batch>,
    /// Counts each file once, when its result is known.
    status: Status,
    last_report: Instant,
    unreadable: Vec<PathBuf>,
    code: i32,
}

pub fn run(context: &Context, grouping: Grouping) -> Result<i32, Halt> {
    let listing = Listing::of(&context.options.paths);
    let mut executor = Forked::new(context.options.limits(), Output::Capture)?;
    executor.monitor.settings.seeks_every_leak = true;
    let census = context.census()?;
    census.iter().for_each(extension::count_in);
    let mut replay = Replay {
        context,
        grouping,
        files: &listing.files,
        executor,
        batches: Vec::new(),
        status: Status::default(),
        last_report: Instant::now(),
        unreadable: Vec::new(),
        code: exit::OK,
    };
    replay.put_first(0..listing.files.len(), None);
    while let Some(batch) = replay.batches.pop().filter(|_| replay.code != exit::INTERRUPTED) {
        match replay.run(batch) {
            Err(Halt::Stopped) => replay.code = exit::INTERRUPTED,
            ran => ran?,
        }
    }
    if let Some(warning) = listing.warning() {
        context.reporter.warn(&warning);
    }
    census.iter().for_each(|it| context.send(Event::Counted { census: it.read() }));
    context.send(Event::Done { status: replay.status, is_cut_by_failure: false });
    listing.check(&replay.unreadable)?;
    Ok(replay.code)
}

impl Replay<'_> {
    fn put_first(&mut self, files: Range<usize>, suspicion: Option<Suspicion>) {
        self.batches.extend((!files.is_empty()).then_some(Batch { files, suspicion }));
    }

    fn run(&mut self, Batch { files, suspicion }: Batch) -> Result<(), Halt> {
        let most = if self.grouping == Grouping::Alone { 1 } else { files.len() };
        let given = &self.files[files.start..][..most];
        let outcome = self.run_worker(given)?;
        // A target that corrupts memory can write to the count.
        let (begun, rejected) =
            ((self.executor.begun() as usize).min(most), self.executor.rejected());
        let (first, next) = (files.start, files.start + begun);
        match outcome {
            Outcome::Accepted | Outcome::Rejected | Outcome::Recovered => {
                let unreadable = given.get(begun).map(|(_, file)| file.clone());
                self.put_first(next + usize::from(unreadable.is_some())..files.end, None);
                self.unreadable.extend(unreadable.filter(|file| !files::is_gone(file)));
                match suspicion.filter(|(failure, _)| !is_seen_late(failure)) {
                    Some((failure, start)) => self.report_after(start..first, *failure)?,
                    None => self.pass(first..next, rejected),
                }
            }
            Outcome::Failed(failure) if begun <= 1 => {
                self.put_first(first + 1..files.end, None);
                self.report(self.failure_of(first, *failure)?);
            }
            Outcome::Failed(failure) => {
                self.put_first(next..files.end, None);
                let is_late = is_seen_late(&failure);
                self.put_first(next - 1..next, Some((failure, first)));
                if is_late {
                    let middle = first + begun / 2;
                    self.put_first(middle..next - 1, None);
                    self.put_first(first..middle, None);
                } else {
                    self.pass(first..next - 1, rejected);
                }
            }
        }
        Ok(())
    }

    /// The worker ends early at a file that cannot be read.
    fn run_worker(&mut self, given: &[(u64, PathBuf)]) -> Result<Outcome, Halt> {
        let (context, done, last_report) = (self.context, self.status.runs, &mut self.last_report);
        let mut tell = |begun| {
            if last_report.elapsed() >= REPORT_EVERY {
                *last_report = Instant::now();
                context.send(Event::Progress {
                    status: Status { runs: done + begun, ..Status::default() },
                });
            }
        };
        tell(0);
        let inputs = &mut given.iter().map_while(|(_, file)| files::read(file).ok());
        let steps = (self.grouping == Grouping::Alone).then_some(Steps::Choices);
        let (observe, mut seen) = (Observe { steps, ..Observe::default() }, Observation::default());
        let ran = self.executor.run_each(inputs, &observe, &mut seen, &mut |meanwhile| {
            if let Meanwhile::Tick { begun } = meanwhile {
                tell(begun);
            }
        });
        if !seen.journal.is_empty() {
            let (_, file) = &given[0];
            context.report_skipped(file, &files::read(file).unwrap_or_default(), &seen);
        }
        ran
    }

    fn pass(&mut self, files: Range<usize>, rejected: u64) {
        self.status.runs += files.len() as u64;
        self.status.rejected += rejected;
        let is_rejected = rejected == files.len() as u64;
        for (_, file) in &self.files[files] {
            self.context.send(Event::Passed { file: file.clone(), is_rejected });
        }
    }

    fn failure_of(&self, at: usize, failure: Failure) -> Result<Failure, Halt> {
        let file = &self.files[at].1;
        Ok(of_file(Failure { input: files::read(file)?.into(), ..failure }, file))
    }

    /// Reports the file that failed after these and passed alone.
    fn report_after(&mut self, earlier: Range<usize>, failure: Failure) -> Result<(), Halt> {
        let failure = Failure {
            confirmation: Confirmation::NotReproduced,
            ..self.failure_of(earlier.end, failure)?
        };
        let earlier = &mut self.files[earlier].iter().map(|(_, file)| file);
        let is_wanted = !self.context.options.artifact_prefix.is_empty();
        let saved =
            is_wanted.then(|| confirm::after_files(self.context, &failure, earlier)).flatten();
        self.report(saved.and_then(|it| artifacts::save(self.context, it)).unwrap_or(failure));
        Ok(())
    }

    fn report(&mut self, failure: Failure) {
        self.status.runs += 1;
        self.code = failure.kind().exit_code();
        self.context.send(Event::Found { failure: self.context.described(failure) });
    }
}

/// Whether an earlier file may be the cause, or none alone. Such a batch is run again in halves.
fn is_seen_late(failure: &Failure) -> bool {
    failure.kind() == Kind::Leak || failure.memory_limit().is_some()
}
