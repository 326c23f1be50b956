//! One run of one engine on one target.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::fuzzer::{Fuzzer, Launch, GRACE};
use crate::judge;
use crate::process::{self, Group};
use crate::results::{Failure, Record, Snapshot, VERSION};
use crate::suite::{Score, SuiteTarget};
use anyhow::{ensure, Context, Result};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Once;

pub struct Trial<'a> {
    pub engine: Engine,
    pub target: &'a SuiteTarget,
    pub binary: &'a Path,
    /// Tells this binary and these samples from others for the same target.
    pub build: &'a str,
    /// With a judge, the engine goes on past failures. Without one it stops at the first, and
    /// only the speed and the time to failure are measured.
    pub judge: Option<&'a Path>,
    /// The files that the corpus starts with.
    pub samples: &'a [Vec<u8>],
    pub flags: &'a [String],
    pub seed: u32,
    /// When to count edges, in rising order. The last is the time limit.
    pub stops: Vec<f64>,
    /// Count the engine's CPU time in place of wall time.
    pub cpu_time: bool,
}

impl Trial<'_> {
    pub fn limit(&self) -> f64 {
        *self.stops.last().expect("a trial has a time limit")
    }

    pub fn run(&self, builder: &Builder) -> Result<Record> {
        let record = self.measure(builder, builder.scratch()?.path());
        record.with_context(|| format!("{} on {}, seed {}", self.engine, self.target, self.seed))
    }

    /// The judge, if it is to give this score.
    fn judge_of(&self, score: Score) -> Option<&Path> {
        self.judge.filter(|_| self.target.suite.score() == score)
    }

    fn measure(&self, builder: &Builder, folder: &Path) -> Result<Record> {
        let launch = Launch {
            engine: self.engine,
            binary: self.binary,
            afl: (self.engine == Engine::Afl).then(|| builder.afl()).transpose()?,
            folder,
            samples: self.samples,
            flags: self.flags,
            seed: self.seed,
            goes_on: self.judge.is_some(),
        };
        let mut fuzzer = launch.start()?;

        let snapshot = |stop: f64| folder.join(format!("corpus-{stop}"));
        let mut failure = None;
        for &stop in &self.stops {
            if failure.is_none() {
                failure = self.watch(&mut fuzzer, stop)?;
            }
            if self.judge_of(Score::Edges).is_some() {
                fuzzer.snapshot(&snapshot(stop))?;
            }
        }
        let (elapsed, artifacts) = (self.clock(&fuzzer.group), fuzzer.artifacts()?);
        if failure.is_none() {
            fuzzer.group.interrupt(GRACE)?;
        }
        let (runs, restarts) = (fuzzer.runs()?.filter(|_| failure.is_none()), fuzzer.restarts);
        self.relay_warning(&fuzzer.group.log()?);
        drop(fuzzer);

        let mut snapshots = Vec::new();
        if let Some(judge) = self.judge_of(Score::Edges) {
            for &seconds in &self.stops {
                let edges = judge::edges(judge, &snapshot(seconds))?;
                snapshots.push(Snapshot { seconds, edges });
            }
        }
        let panics = match self.judge_of(Score::Panics) {
            Some(judge) => judge::panics(judge, &artifacts, folder)?,
            None => BTreeSet::new(),
        };
        Ok(Record {
            version: VERSION,
            engine: self.engine,
            target: self.target.clone(),
            build: self.build.into(),
            from_samples: !self.samples.is_empty(),
            seed: self.seed,
            limit: self.limit(),
            runs_per_second: runs.map(|runs| runs as f64 / elapsed),
            snapshots,
            panics,
            artifacts: artifacts.len(),
            restarts,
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

    /// Lets the engine run until its clock reads `stop`, or a failure ends the trial.
    fn watch(&self, fuzzer: &mut Fuzzer, stop: f64) -> Result<Option<Failure>> {
        let mut last_tick = (self.clock(&fuzzer.group), fuzzer.group.wall_time());
        loop {
            let (status, seconds) = (fuzzer.group.status()?, self.clock(&fuzzer.group));
            if self.judge.is_some() {
                status.map(|status| fuzzer.restart(status)).transpose()?;
            } else if let Some(artifact) = fuzzer.artifacts()?.pop() {
                return Ok(Some(Failure { seconds, kind: artifact.kind.into() }));
            } else if let Some(status) = status {
                fuzzer.ensure_it_failed(status)?;
                return Ok(Some(Failure { seconds, kind: status.to_string() }));
            }
            if seconds >= stop {
                return Ok(None);
            }
            let group = &fuzzer.group;
            if seconds > last_tick.0 {
                last_tick = (seconds, group.wall_time());
            }
            ensure!(group.wall_time() - last_tick.1 < 30.0, "used no CPU time for 30 s");
            // By the age of this start, so that an engine that fails often is not kept waiting.
            process::sleep(process::poll_interval(group.age()).min(stop - seconds).max(0.001))?;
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
