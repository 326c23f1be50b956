//! Runs every file in some folders, and goes on past those that fail.

use crate::cage::{Cage, Ending, Output};
use crate::events::{Confirmation, Event, Finding};
use crate::failure::{Breach, Failure, Kind};
use crate::inputs::{self, Listing};
use crate::options::Options;
use crate::stats::Status;
use crate::sys::target::Target;
use crate::timeline::Recorder;
use crate::{exit, Result};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// How files are shared out among processes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    /// One process runs as many as it can.
    Together,
    /// Each has a fresh process.
    Alone,
}

/// A stretch of files that one worker is to run.
struct Batch {
    files: Range<usize>,
    /// How its only file failed when it followed others.
    suspicion: Option<Box<Failure>>,
}

struct Replay<'a> {
    options: &'a Options,
    grouping: Grouping,
    files: &'a [(u64, PathBuf)],
    cage: Cage,
    /// Hears the timelines that run alone.
    recorder: Option<Recorder>,
    /// What is left to do, last first.
    batches: Vec<Batch>,
    /// Counts each file once, when its result is known.
    status: Status,
    last_report: Instant,
    unreadable: Vec<PathBuf>,
    code: i32,
}

pub fn run(options: &Options, grouping: Grouping) -> Result<i32> {
    let listing = Listing::of(&options.paths);
    let mut replay = Replay {
        options,
        grouping,
        files: &listing.files,
        cage: Cage::new(options.limits(), Output::Capture)?,
        recorder: if grouping == Grouping::Alone { Recorder::new()? } else { None },
        batches: Vec::new(),
        status: Status::default(),
        last_report: Instant::now(),
        unreadable: Vec::new(),
        code: exit::OK,
    };
    replay.put_first(0..listing.files.len(), None);
    while let Some(batch) = replay.batches.pop().filter(|_| replay.code != exit::INTERRUPTED) {
        replay.run(batch)?;
    }
    if let Some(warning) = listing.warning(&replay.unreadable) {
        Event::Warning(&warning).send();
    }
    Event::Done(&replay.status).send();
    Ok(replay.code)
}

impl Replay<'_> {
    fn put_first(&mut self, files: Range<usize>, suspicion: Option<Box<Failure>>) {
        self.batches.extend((!files.is_empty()).then_some(Batch { files, suspicion }));
    }

    fn run(&mut self, Batch { files, suspicion }: Batch) -> Result<()> {
        let most = if self.grouping == Grouping::Alone { 1 } else { files.len() };
        let given = &self.files[files.start..][..most];
        self.recorder.iter().for_each(|recorder| recorder.listen(false));
        let ending = self.run_worker(given)?;
        self.report_skipped(&given[0].1);
        let slot = self.cage.slot();
        let (runs, rejected) = (slot.runs.load(Relaxed), slot.rejected.load(Relaxed));
        // A target that corrupts memory can write to the count.
        let begun = (runs as usize).min(most);
        let (first, next) = (files.start, files.start + begun);
        match ending {
            Ending::Interrupted => self.code = exit::INTERRUPTED,
            Ending::Finished if crate::sys::process::interrupted() => self.code = exit::INTERRUPTED,
            Ending::Finished => {
                let unreadable = given.get(begun).map(|(_, file)| file.clone());
                self.put_first(next + usize::from(unreadable.is_some())..files.end, None);
                self.unreadable.extend(unreadable);
                match suspicion.filter(|failure| !is_seen_late(failure)) {
                    Some(failure) => self.report(first, &failure, Confirmation::NotReproduced)?,
                    None => self.pass(first..next, rejected),
                }
            }
            Ending::Failed(failure) if begun <= 1 => {
                self.put_first(first + 1..files.end, None);
                self.report(first, &failure, Confirmation::Reproduced)?;
            }
            Ending::Failed(failure) => {
                self.put_first(next..files.end, None);
                let is_late = is_seen_late(&failure);
                self.put_first(next - 1..next, Some(failure));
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

    /// The worker ends early at a file that it cannot read.
    fn run_worker(&mut self, files: &[(u64, PathBuf)]) -> Result<Ending> {
        let work = |target: &mut Target| {
            target.look_for_every_leak();
            for (_, file) in files {
                match inputs::read(file) {
                    Ok(input) if !target.slot().stop.load(Relaxed) => _ = target.run(&input),
                    _ => return,
                }
            }
        };
        let (done, last_report) = (self.status.runs, &mut self.last_report);
        let mut tell = |runs| {
            if last_report.elapsed() >= REPORT_EVERY {
                *last_report = Instant::now();
                Event::Progress(&Status { runs: done + runs, ..Status::default() }).send();
            }
        };
        tell(0);
        self.cage.run(work, |header, _| tell(header.runs.load(Relaxed)))
    }

    fn report_skipped(&self, file: &Path) -> Option<()> {
        let (recorder, input) = (self.recorder.as_ref()?, inputs::read(file).ok()?);
        super::report_skipped(file, &input, &recorder.take(&input)?);
        Some(())
    }

    fn pass(&mut self, files: Range<usize>, rejected: u64) {
        self.status.runs += files.len() as u64;
        self.status.rejected += rejected;
        for (_, file) in &self.files[files.clone()] {
            Event::Passed { file, is_rejected: rejected == files.len() as u64 }.send();
        }
    }

    fn report(&mut self, at: usize, failure: &Failure, confirmation: Confirmation) -> Result<()> {
        let file = &self.files[at].1;
        let input = &inputs::read(file)?;
        let value = super::value_for_report(self.options, input);
        Event::Found(&Finding { value, confirmation, ..Finding::of_file(failure, input, file) })
            .send();
        self.status.runs += 1;
        self.code = failure.kind.exit_code();
        Ok(())
    }
}

/// Whether an earlier file may be the cause, or none alone. Such a batch is run again in halves.
fn is_seen_late(failure: &Failure) -> bool {
    failure.kind == Kind::Leak || matches!(failure.breach, Some(Breach::Memory { .. }))
}
