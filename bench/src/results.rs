//! What trials measured, and the JSON-lines file that keeps it.

use crate::engine::Engine;
use crate::stats::{geometric_mean, Spread};
use crate::suite::{Suite, SuiteTarget};
use crate::{files, table};
use anyhow::{ensure, Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;

pub const VERSION: u32 = 1;

/// In a ratio, shorter times count as this, since they are mostly the process starting.
const SHORTEST_TIME: f64 = 0.05;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub engine: Engine,
    #[serde(flatten)]
    pub target: SuiteTarget,
    pub build: String,
    pub seed: u32,
    pub limit: f64,
    pub runs_per_second: Option<f64>,
    pub snapshots: Vec<Snapshot>,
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
        if let Some(last) = self.snapshots.last() {
            write!(f, " {} edges,", last.edges)?;
        }
        match &self.failure {
            Some(Failure { seconds, kind }) => write!(f, " {kind} after {seconds:.2} s"),
            None => write!(f, " no failure in {} s", self.limit),
        }
    }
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

    /// Says how many trials of a race for edges were cut short, if any were.
    pub fn early_failures(&self) -> Option<String> {
        let failures: Vec<&Failure> = self.0.iter().flat_map(|record| &record.failure).collect();
        let first = failures.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))?;
        Some(format!(
            "failed in {} of {} trials (first: {} after {:.1} s) and is scored on what it had saved",
            failures.len(),
            self.0.len(),
            first.kind,
            first.seconds
        ))
    }
}

#[derive(Default)]
pub struct Results(BTreeMap<(SuiteTarget, Engine), Series>);

impl Results {
    pub fn load(path: &Path) -> Result<Self> {
        let mut results = Self::default();
        for (index, line) in String::from_utf8(files::read(path)?)?.lines().enumerate() {
            let place = || format!("{}, line {}", path.display(), index + 1);
            let record: Record = serde_json::from_str(line).with_context(place)?;
            ensure!(record.version == VERSION, "{} is in another format", place());
            results.add(record);
        }
        Ok(results)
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

    pub fn best_peer_time(&self, target: &SuiteTarget) -> Option<f64> {
        self.peers(target).map(Series::time_score).reduce(f64::min)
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
mod tests {
    use super::*;

    fn target() -> SuiteTarget {
        SuiteTarget { suite: Suite::Faults, name: "flac".into() }
    }

    /// Trials as (build, seed, seconds to failure), with a limit of 20 s.
    fn series(trials: &[(&str, u32, Option<f64>)]) -> Series {
        let mut results = Results::default();
        for &(build, seed, seconds) in trials {
            results.add(Record {
                version: VERSION,
                engine: Engine::Fuzzpath,
                target: target(),
                build: build.into(),
                seed,
                limit: 20.0,
                runs_per_second: None,
                snapshots: Vec::new(),
                failure: seconds.map(|seconds| Failure { seconds, kind: "crash".into() }),
            });
        }
        results.0.into_values().next().unwrap()
    }

    #[test]
    fn a_miss_counts_as_the_limit() {
        let series = series(&[("a", 1, None), ("a", 2, Some(1.0)), ("a", 3, None)]);
        assert_eq!(series.time_score(), 20.0);
        assert!(!series.solved());
        assert_eq!(series.time_cell(), "20.0 (1.00–20.0), 2 of 3 missed");
    }

    #[test]
    fn an_instant_failure_counts_as_the_shortest_time() {
        assert_eq!(series(&[("a", 1, Some(0.002))]).time_score(), SHORTEST_TIME);
    }

    #[test]
    fn a_new_build_displaces_the_old_and_a_seed_counts_once() {
        let series = series(&[("a", 1, None), ("b", 2, None), ("b", 2, Some(3.0))]);
        assert_eq!(series.time_cell(), "3.00");
    }
}
