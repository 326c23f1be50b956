//! What trials measured, and the JSON-lines file that keeps it.

use crate::engine::Engine;
use crate::stats::{geometric_mean, Spread};
use crate::suite::{Score, Suite, SuiteTarget};
use crate::{files, table};
use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

pub const VERSION: u32 = 2;

/// In a ratio, shorter times count as this, since they are mostly the process starting.
pub const SHORTEST_TIME: f64 = 0.05;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub engine: Engine,
    #[serde(flatten)]
    pub target: SuiteTarget,
    pub build: String,
    pub from_samples: bool,
    pub seed: u32,
    pub limit: f64,
    pub runs_per_second: Option<f64>,
    pub snapshots: Vec<Snapshot>,
    /// The places where the judge saw the saved failures panic, in a suite scored by those.
    pub panics: BTreeSet<String>,
    /// How many failing inputs the engine saved.
    pub artifacts: usize,
    /// How often the engine was started again after a failure.
    pub restarts: u32,
    /// The failure that ended a trial without a judge.
    pub failure: Option<Failure>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    pub seconds: f64,
    pub edges: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Failure {
    pub seconds: f64,
    pub kind: String,
}

impl Record {
    pub fn append_to(&self, path: &Path) -> Result<()> {
        let line = serde_json::to_string(self)? + "\n";
        let file = File::options().create(true).append(true).open(path);
        file.and_then(|mut file| file.write_all(line.as_bytes()))
            .with_context(|| format!("appending to {}", path.display()))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} seed {}:", self.target, self.engine, self.seed)?;
        match (&self.failure, self.snapshots.last()) {
            (Some(Failure { seconds, kind }), _) => write!(f, " {kind} after {seconds:.2} s")?,
            (_, Some(last)) => write!(f, " {} edges", last.edges)?,
            _ if self.target.suite.score() == Score::Panics => {
                write!(f, " {} distinct panics", self.panics.len())?
            }
            _ => write!(f, " no failure in {} s", self.limit)?,
        }
        if self.failure.is_none() && self.artifacts > 0 {
            write!(f, ", {} failures saved", self.artifacts)?;
        }
        if self.restarts > 0 {
            write!(f, ", {} restarts", self.restarts)?;
        }
        Ok(())
    }
}

/// Every record in a results file, oldest first.
fn read(path: &Path) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    for (index, line) in String::from_utf8(files::read(path)?)?.lines().enumerate() {
        let place = || format!("{}, line {}", path.display(), index + 1);
        let value: serde_json::Value = serde_json::from_str(line).with_context(place)?;
        ensure!(value["version"] == VERSION, "{} is in another format", place());
        records.push(serde_json::from_value(value).with_context(place)?);
    }
    Ok(records)
}

/// Rewrites a results file without the records that are `unwanted`.
pub fn delete(path: &Path, unwanted: impl Fn(&Record) -> bool) -> Result<()> {
    let mut text = String::new();
    for record in read(path)?.iter().filter(|record| !unwanted(record)) {
        text += &(serde_json::to_string(record)? + "\n");
    }
    let partial = path.with_extension("partial");
    files::refresh(&partial, text.as_bytes())?;
    fs::rename(partial, path).with_context(|| format!("replacing {}", path.display()))
}

/// The trials of one build of one engine on one target. Never empty.
pub struct Series(Vec<Record>);

impl Series {
    pub fn records(&self) -> &[Record] {
        &self.0
    }

    pub fn limit(&self) -> f64 {
        self.0[0].limit
    }

    pub fn edges_at(&self, seconds: f64) -> Option<Spread> {
        let snapshots = self.0.iter().flat_map(|record| &record.snapshots);
        let matching = snapshots.filter(|snapshot| (snapshot.seconds - seconds).abs() < 1e-6);
        Spread::of(matching.map(|snapshot| snapshot.edges as f64))
    }

    pub fn final_edges(&self) -> Option<Spread> {
        self.edges_at(self.limit())
    }

    /// The edges at each snapshot.
    pub fn curve(&self) -> Vec<(f64, Spread)> {
        let times = self.0[0].snapshots.iter().map(|snapshot| snapshot.seconds);
        times.filter_map(|t| Some((t, self.edges_at(t)?))).collect()
    }

    /// The first snapshot's time at which the median trial has at least `edges`.
    pub fn time_to_reach(&self, edges: f64) -> Option<f64> {
        self.curve().into_iter().find(|(_, spread)| spread.median >= edges).map(|(time, _)| time)
    }

    /// The number of distinct panics in a trial.
    pub fn panics(&self) -> Spread {
        let counts = self.0.iter().map(|record| record.panics.len() as f64);
        Spread::of(counts).expect("a series is never empty")
    }

    /// The places that panicked in any trial.
    pub fn places(&self) -> BTreeSet<&str> {
        self.0.iter().flat_map(|record| &record.panics).map(String::as_str).collect()
    }

    pub fn speed(&self) -> Option<Spread> {
        Spread::of(self.0.iter().filter_map(|record| record.runs_per_second))
    }

    /// Seconds to failure, with a miss as the time limit.
    fn times(&self) -> Spread {
        let time = |record: &Record| record.failure.as_ref().map_or(record.limit, |f| f.seconds);
        Spread::of(self.0.iter().map(time)).expect("a series is never empty")
    }

    /// The median time to failure, as it counts in a ratio.
    pub fn time_score(&self) -> f64 {
        self.times().median.max(SHORTEST_TIME)
    }

    pub fn misses(&self) -> usize {
        self.0.iter().filter(|record| record.failure.is_none()).count()
    }

    /// Whether the median trial found a failure.
    pub fn solved(&self) -> bool {
        2 * self.misses() < self.0.len()
    }

    pub fn time_cell(&self) -> String {
        let (misses, trials) = (self.misses(), self.0.len());
        let times = self.times().show(table::significant);
        match misses {
            0 => times,
            _ if misses == trials => format!("missed in {} s", self.limit()),
            _ => format!("{times}, {misses} of {trials} missed"),
        }
    }

    /// Whether any trial saved a failing input.
    pub fn met_failures(&self) -> bool {
        self.0.iter().any(|record| record.artifacts > 0)
    }
}

#[derive(Default)]
pub struct Results(BTreeMap<(SuiteTarget, Engine), Series>);

impl Results {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(read(path)?.into_iter().collect())
    }

    /// The records that count.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.0.values().flat_map(Series::records)
    }

    /// Adds a record in place of any with the same seed, another build or another time limit.
    pub fn add(&mut self, new: Record) {
        let key = (new.target.clone(), new.engine);
        let Series(records) = self.0.entry(key).or_insert(Series(Vec::new()));
        records
            .retain(|old| old.build == new.build && old.limit == new.limit && old.seed != new.seed);
        records.push(new);
    }

    pub fn get(&self, target: &SuiteTarget, engine: Engine) -> Option<&Series> {
        self.0.get(&(target.clone(), engine))
    }

    pub fn targets(&self, suite: Suite) -> Vec<&SuiteTarget> {
        let mut targets: Vec<&SuiteTarget> = self.0.keys().map(|(target, _)| target).collect();
        targets.retain(|target| target.suite == suite);
        targets.dedup();
        targets
    }

    /// Every engine's trials on a target, fuzzpath's first.
    pub fn on<'a>(&'a self, target: &'a SuiteTarget) -> impl Iterator<Item = (Engine, &'a Series)> {
        Engine::ALL.into_iter().filter_map(|engine| Some((engine, self.get(target, engine)?)))
    }

    pub fn engines(&self, targets: &[&SuiteTarget]) -> Vec<Engine> {
        let ran = |engine: &Engine| targets.iter().any(|t| self.get(t, *engine).is_some());
        Engine::ALL.into_iter().filter(ran).collect()
    }

    fn peers<'a>(&'a self, target: &'a SuiteTarget) -> impl Iterator<Item = &'a Series> {
        let peers = self.on(target).filter(|(engine, _)| *engine != Engine::Fuzzpath);
        peers.map(|(_, series)| series)
    }

    /// The highest of the peers' median edges at the end of their trials.
    pub fn best_peer_edges(&self, target: &SuiteTarget) -> Option<f64> {
        let medians = self.peers(target).filter_map(|series| Some(series.final_edges()?.median));
        medians.reduce(f64::max)
    }

    /// The peers whose median edges at the end are above fuzzpath's.
    pub fn peers_ahead(&self, target: &SuiteTarget) -> Vec<Engine> {
        let edges = |engine| Some(self.get(target, engine)?.final_edges()?.median);
        let is_ahead = |&engine: &Engine| {
            edges(engine).zip(edges(Engine::Fuzzpath)).is_some_and(|(theirs, ours)| theirs > ours)
        };
        Engine::ALL.into_iter().filter(is_ahead).collect()
    }

    /// The sum of an engine's median panics, if it ran on all of `targets`.
    pub fn total_panics(&self, targets: &[&SuiteTarget], engine: Engine) -> Option<f64> {
        targets.iter().map(|target| Some(self.get(target, engine)?.panics().median)).sum()
    }

    /// The higher of libFuzzer's and AFL++'s total panics, and whose it is.
    pub fn panics_to_beat(&self, targets: &[&SuiteTarget]) -> Option<(Engine, f64)> {
        let peers = [Engine::Libfuzzer, Engine::Afl].into_iter();
        let totals = peers.filter_map(|peer| Some((peer, self.total_panics(targets, peer)?)));
        totals.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    pub fn best_peer_time(&self, target: &SuiteTarget) -> Option<f64> {
        self.peers(target).map(Series::time_score).reduce(f64::min)
    }
}

impl FromIterator<Record> for Results {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut results = Self::default();
        records.into_iter().for_each(|record| results.add(record));
        results
    }
}

/// One ratio for each of several targets.
#[derive(Default)]
pub struct Ratios(Vec<(String, f64)>);

impl Ratios {
    /// Notes the ratio if both sides were measured, and returns its cell.
    pub fn add(&mut self, target: &SuiteTarget, over: Option<f64>, under: Option<f64>) -> String {
        let ratio = over.zip(under).map(|(over, under)| over / under);
        self.0.extend(ratio.map(|ratio| (target.name.clone(), ratio)));
        table::or_blank(ratio.map(table::ratio))
    }

    pub fn mean(&self) -> String {
        table::or_blank(geometric_mean(self.0.iter().map(|(_, ratio)| *ratio)).map(table::ratio))
    }

    pub fn lowest(&self) -> String {
        let lowest = self.0.iter().min_by(|a, b| a.1.total_cmp(&b.1));
        table::or_blank(lowest.map(|(name, ratio)| format!("{} ({name})", table::ratio(*ratio))))
    }
}

#[cfg(test)]
mod tests;
