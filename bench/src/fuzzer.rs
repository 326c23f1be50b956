//! An engine at work in a trial's folder. This hides how the engines differ.

use crate::engine::{last_number, Engine};
use crate::process::Group;
use crate::{afl, files};
use anyhow::{bail, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// The time limit for an input, where a failure ends the search.
pub const TIMEOUT: &str = "-timeout=5";

/// The time limit for an input, where the search goes on past failures.
pub const SHORT_TIMEOUT: &str = "-timeout=1";

/// Seconds that an interrupted engine has to print its final figures.
pub const GRACE: f64 = 2.0;

/// Has fuzzpath go on past failures.
pub const GO_ON: [&str; 4] =
    ["-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1"];

/// All that is needed to start an engine.
pub struct Launch<'a> {
    pub engine: Engine,
    pub binary: &'a Path,
    /// The folder that bench/build-afl.sh fills, if the engine is AFL++.
    pub afl: Option<PathBuf>,
    pub folder: &'a Path,
    pub samples: &'a [Vec<u8>],
    pub flags: &'a [String],
    pub seed: u32,
    /// Whether the search goes on past failures.
    pub goes_on: bool,
}

/// A running engine, killed when dropped.
pub struct Fuzzer<'a> {
    launch: Launch<'a>,
    pub group: Group,
    /// How often a failure ended the engine, and it was started again.
    pub restarts: u32,
}

/// A failing input that an engine saved.
pub struct Artifact {
    pub path: PathBuf,
    /// One of `crash`, `timeout`, `oom` and `leak`.
    pub kind: &'static str,
}

/// Makes `corpus/` and `artifacts/` in `folder`, and returns the arguments that every engine
/// with libFuzzer's command line gets.
pub fn prepare(folder: &Path, seed: u32) -> Result<[String; 5]> {
    fs::create_dir(folder.join("corpus"))?;
    fs::create_dir(folder.join("artifacts"))?;
    Ok(arguments(folder, seed, TIMEOUT))
}

fn arguments(folder: &Path, seed: u32, timeout: &str) -> [String; 5] {
    [
        format!("{}/corpus", folder.display()),
        format!("-artifact_prefix={}/artifacts/", folder.display()),
        format!("-seed={seed}"),
        timeout.into(),
        "-print_final_stats=1".into(),
    ]
}

/// The failing inputs in `folder`, which are named as libFuzzer names them.
pub fn artifacts(folder: &Path) -> Result<Vec<Artifact>> {
    let artifact = |path: PathBuf| {
        let (prefix, _) = path.file_name()?.to_str()?.split_once('-')?;
        let kind = ["crash", "timeout", "oom", "leak"].into_iter().find(|kind| *kind == prefix)?;
        Some(Artifact { path, kind })
    };
    Ok(files::list(folder)?.into_iter().filter_map(artifact).collect())
}

/// With the seed of its last start, an engine would walk into the same failure again.
fn seed_after(restarts: u32, seed: u32) -> u32 {
    // libFuzzer reads a signed number, and takes zero for "any".
    const SEEDS: u64 = (1 << 31) - 1;
    ((u64::from(seed) - 1 + u64::from(restarts) * 1_000_003) % SEEDS + 1) as u32
}

impl<'a> Launch<'a> {
    /// Fills the folder, which must be empty, and starts the engine there.
    pub fn start(self) -> Result<Fuzzer<'a>> {
        prepare(self.folder, self.seed)?;
        let corpus = self.folder.join("corpus");
        files::write_inputs(&corpus, self.samples)?;
        if self.engine == Engine::Afl && self.samples.is_empty() {
            files::write_inputs(&corpus, &[afl::FIRST_INPUT.into()])?;
        }
        let group = Group::start(&mut self.command(0), self.folder)?;
        Ok(Fuzzer { launch: self, group, restarts: 0 })
    }

    fn command(&self, restarts: u32) -> Command {
        let (timeout, seconds) = if self.goes_on { (SHORT_TIMEOUT, 1) } else { (TIMEOUT, 5) };
        let mut command = match &self.afl {
            Some(installation) => afl::command(installation, self.binary, self.folder, seconds),
            None => {
                let mut command = Command::new(self.binary);
                command.args(arguments(self.folder, seed_after(restarts, self.seed), timeout));
                if self.goes_on && self.engine == Engine::Fuzzpath {
                    command.args(GO_ON);
                }
                // As `cargo fuzz run` sets it.
                command.args(self.flags).env("ASAN_OPTIONS", "detect_odr_violation=0");
                command
            }
        };
        // A backtrace is slow to print, and some engines print it before they save the input.
        command.env("RUST_BACKTRACE", "0");
        command
    }
}

impl Fuzzer<'_> {
    /// Starts an engine that has ended again, on its corpus.
    pub fn restart(&mut self, status: ExitStatus) -> Result<()> {
        if !self.launch.engine.ends_at_a_failure() {
            bail!("ended with {status}, but should have gone on:\n{}", self.group.log_tail());
        }
        self.ensure_it_failed(status)?;
        self.restarts += 1;
        self.group.restart(&mut self.launch.command(self.restarts))
    }

    /// An engine that gives up or panics must not pass for one that found something.
    pub fn ensure_it_failed(&self, status: ExitStatus) -> Result<()> {
        let is_own =
            self.launch.engine == Engine::Afl || matches!(status.code(), Some(0..=2 | 101));
        if is_own && self.artifacts()?.is_empty() {
            bail!("ended with {status} and no artifact:\n{}", self.group.log_tail());
        }
        Ok(())
    }

    /// The failing inputs saved so far.
    pub fn artifacts(&self) -> Result<Vec<Artifact>> {
        let folder = self.launch.folder;
        if self.launch.engine != Engine::Afl {
            return artifacts(&folder.join("artifacts"));
        }
        let mut found = Vec::new();
        for (name, kind) in [("crashes", "crash"), ("hangs", "timeout")] {
            let saved = afl::output(folder, name);
            if saved.exists() {
                let inputs =
                    files::list(&saved)?.into_iter().filter(|p| !p.ends_with("README.txt"));
                found.extend(inputs.map(|path| Artifact { path, kind }));
            }
        }
        Ok(found)
    }

    /// Makes `to` a copy of the corpus as it is now. The engine and its clock wait meanwhile.
    pub fn snapshot(&mut self, to: &Path) -> Result<()> {
        let folder = self.launch.folder;
        let queue = afl::output(folder, "queue");
        let corpus = if queue.exists() { queue } else { folder.join("corpus") };
        self.group.pause(|| files::snapshot(&corpus, to))
    }

    /// The number of runs that an engine reported when it was interrupted.
    pub fn runs(&self) -> Result<Option<u64>> {
        Ok(match self.launch.engine {
            _ if self.restarts > 0 => None,
            Engine::Afl => {
                let stats = fs::read_to_string(afl::output(self.launch.folder, "fuzzer_stats"));
                stats.ok().and_then(|stats| last_number(&stats.replace(':', " "), "execs_done"))
            }
            engine => engine.runs(&self.group.log()?),
        })
    }
}

impl Drop for Fuzzer<'_> {
    fn drop(&mut self) {
        // If it is killed, its shared memory stays allocated until the machine restarts.
        if self.launch.engine == Engine::Afl {
            let _ = self.group.interrupt(GRACE);
        }
    }
}

#[test]
fn each_restart_has_a_seed_of_its_own_that_libfuzzer_accepts() {
    assert_eq!(seed_after(0, 7), 7);
    let trials = [1, 2, 3, i32::MAX as u32];
    let seeds = trials.iter().flat_map(|&seed| (0..5000).map(move |n| seed_after(n, seed)));
    let seeds: std::collections::BTreeSet<u32> = seeds.collect();
    assert_eq!(seeds.len(), 20_000);
    assert!(seeds.iter().all(|seed| (1..1 << 31).contains(seed)));
}
