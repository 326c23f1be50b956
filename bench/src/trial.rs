//! One run of one engine on one target.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::process::{self, Group};
use crate::results::{Failure, Record, Snapshot, VERSION};
use crate::suite::SuiteTarget;
use crate::{files, judge};
use anyhow::{bail, ensure, Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

pub const TIMEOUT: &str = "-timeout=5";

/// Seconds that an interrupted engine has to print its final figures.
pub const GRACE: f64 = 2.0;

pub struct Trial<'a> {
    pub engine: Engine,
    pub target: &'a SuiteTarget,
    pub binary: &'a Path,
    /// Tells this binary from other builds of the same target.
    pub build: &'a str,
    /// Without a judge, only the speed and the time to failure are measured.
    pub judge: Option<&'a Path>,
    pub flags: &'a [String],
    pub seed: u32,
    /// When to count edges, in rising order. The last is the time limit.
    pub stops: Vec<f64>,
    /// Count the engine's CPU time in place of wall time.
    pub cpu_time: bool,
}

/// Makes `corpus/` and `artifacts/` in `folder`, and returns the arguments that every engine gets.
pub fn prepare(folder: &Path, seed: u32) -> Result<[String; 5]> {
    fs::create_dir(folder.join("corpus"))?;
    fs::create_dir(folder.join("artifacts"))?;
    Ok([
        format!("{}/corpus", folder.display()),
        format!("-artifact_prefix={}/artifacts/", folder.display()),
        format!("-seed={seed}"),
        TIMEOUT.into(),
        "-print_final_stats=1".into(),
    ])
}

/// A failing input in `folder`, and its kind.
pub fn artifact(folder: &Path) -> Result<Option<(PathBuf, String)>> {
    Ok(files::list(folder)?.into_iter().find_map(|path| {
        let kind = path.file_name()?.to_str()?.split_once('-')?.0.to_owned();
        ["crash", "timeout", "oom", "leak"].contains(&&*kind).then_some((path, kind))
    }))
}

impl Trial<'_> {
    pub fn limit(&self) -> f64 {
        *self.stops.last().expect("a trial has a time limit")
    }

    pub fn run(&self, builder: &Builder) -> Result<Record> {
        let record = self.measure(builder.scratch()?.path());
        record.with_context(|| format!("{} on {}, seed {}", self.engine, self.target, self.seed))
    }

    fn measure(&self, folder: &Path) -> Result<Record> {
        let mut command = Command::new(self.binary);
        command.args(prepare(folder, self.seed)?).args(self.flags);
        // As `cargo fuzz run` sets it.
        command.env("ASAN_OPTIONS", "detect_odr_violation=0");
        // A backtrace is slow to print, and some engines print it before they save the input.
        command.env("RUST_BACKTRACE", "0");
        let mut group = Group::start(&mut command, folder)?;

        let snapshot = |stop: f64| folder.join(format!("corpus-{stop}"));
        let mut failure = None;
        for &stop in &self.stops {
            if failure.is_none() {
                failure = self.watch(&group, folder, stop)?;
            }
            if self.judge.is_some() {
                group.pause(|| files::snapshot(&folder.join("corpus"), &snapshot(stop)))?;
            }
        }
        let elapsed = self.clock(&group);
        if failure.is_none() {
            group.interrupt(GRACE)?;
        }
        let log = group.log()?;
        drop(group);
        self.relay_warning(&log);

        let mut snapshots = Vec::new();
        if let Some(judge) = self.judge {
            for &seconds in &self.stops {
                let edges = judge::edges(judge, &snapshot(seconds))?;
                snapshots.push(Snapshot { seconds, edges });
            }
        }
        let runs = self.engine.runs(&log).filter(|_| failure.is_none());
        Ok(Record {
            version: VERSION,
            engine: self.engine,
            target: self.target.clone(),
            build: self.build.into(),
            seed: self.seed,
            limit: self.limit(),
            runs_per_second: runs.map(|runs| runs as f64 / elapsed),
            snapshots,
            failure,
        })
    }

    fn clock(&self, group: &Group) -> f64 {
        if self.cpu_time {
            group.cpu_time()
        } else {
            group.wall_time()
        }
    }

    /// Lets the engine run until its clock reads `stop`, or it fails.
    fn watch(&self, group: &Group, folder: &Path, stop: f64) -> Result<Option<Failure>> {
        let mut last_tick = (self.clock(group), group.wall_time());
        loop {
            let (status, seconds) = (group.status()?, self.clock(group));
            if let Some((_, kind)) = artifact(&folder.join("artifacts"))? {
                return Ok(Some(Failure { seconds, kind }));
            }
            if let Some(status) = status {
                // These are how an engine gives up or panics, which must not score as a find.
                if matches!(status.code(), Some(0..=2 | 101)) {
                    bail!("ended with {status} and no artifact:\n{}", group.log_tail());
                }
                let kind = status.to_string();
                return Ok(Some(Failure { seconds, kind }));
            }
            if seconds >= stop {
                return Ok(None);
            }
            if seconds > last_tick.0 {
                last_tick = (seconds, group.wall_time());
            }
            ensure!(group.wall_time() - last_tick.1 < 30.0, "used no CPU time for 30 s");
            process::sleep(process::poll_interval(seconds).min(stop - seconds).max(0.001))?;
        }
    }

    /// A misspelt flag only earns a warning, and would pass for a technique that costs nothing.
    fn relay_warning(&self, log: &str) {
        static SHOWN: Once = Once::new();
        let mut lines = log.lines().filter(|_| !self.flags.is_empty());
        if let Some(line) = lines.find(|line| line.to_lowercase().contains("warning")) {
            SHOWN.call_once(|| eprintln!("{} {}: {line}", self.engine, self.flags.join(" ")));
        }
    }
}
