//! One target, and the ways to run and minimize an input on it.

use crate::builder::Builder;
use crate::engine::{last_number, Engine};
use crate::files;
use crate::process::Group;
use crate::suite::Project;
use anyhow::{ensure, Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How many seconds a tool gets. Its best by then is its result.
const PATIENCE: f64 = 25.0;

/// The runs in a round of `cargo fuzz tmin`. It prints no count for a round that finds nothing.
const PEER_ROUND: u64 = 255;

pub struct Subject<'a> {
    pub name: String,
    builder: &'a Builder,
    project: String,
    /// Built by fuzzpath.
    binary: PathBuf,
}

/// What a tool made of one input.
pub struct Shrunk {
    pub input: Vec<u8>,
    pub is_same_failure: bool,
    pub runs: f64,
    pub seconds: f64,
}

impl<'a> Subject<'a> {
    /// Builds the wanted targets of the project in `folder`.
    pub fn build(
        builder: &'a Builder,
        folder: &str,
        with_peer: bool,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Self>> {
        let name = folder.rsplit('/').next().unwrap_or(folder).to_owned();
        let project = Project { name, source: files::repository().join(folder) };
        let all = project.target_names()?;
        let names: Vec<&str> = all.iter().map(String::as_str).filter(|n| is_wanted(n)).collect();
        let mut subjects = Vec::new();
        for (name, binary) in names.iter().zip(builder.build(Engine::Fuzzpath, &project, &names)?) {
            let (name, project) = (name.to_string(), project.name.clone());
            subjects.push(Self { name, builder, project, binary });
        }
        if with_peer {
            builder.build(Engine::Libfuzzer, &project, &names)?;
        }
        Ok(subjects)
    }

    pub fn starts_folder(&self) -> PathBuf {
        self.builder.work.join("starts").join(&self.project).join(&self.name)
    }

    /// The failing input that a search from an empty corpus finds, if it finds one.
    pub fn fuzz(&self, seed: usize) -> Result<Option<Vec<u8>>> {
        let folder = self.builder.scratch()?;
        let mut command = Command::new(&self.binary);
        command.args([
            &format!("-seed={seed}"),
            "-max_total_time=20",
            "-exact_artifact_path=found",
        ]);
        Group::start(&mut command, folder.path())?.wait(PATIENCE)?;
        Ok(fs::read(folder.path().join("found")).ok())
    }

    /// Runs `input` alone, and returns standard error and what was written as its Debug text.
    fn replay(&self, input: &[u8], only_decode: bool) -> Result<(String, String)> {
        let folder = self.builder.scratch()?;
        fs::write(folder.path().join("input"), input)?;
        let mut command = Command::new(&self.binary);
        command.args(["-timeout=1", "input"]).current_dir(&folder);
        command.envs(only_decode.then_some(("RUST_LIBFUZZER_DEBUG_PATH", "value")));
        let log = String::from_utf8_lossy(&command.output()?.stderr).into_owned();
        Ok((log, fs::read_to_string(folder.path().join("value")).unwrap_or_default()))
    }

    /// The kind and place of the failure that `input` gives. A timeout has no place.
    pub fn failure(&self, input: &[u8]) -> Result<Option<String>> {
        let (log, _) = self.replay(input, false)?;
        let line = log.lines().skip_while(|line| !line.contains("ERROR: libFuzzer")).nth(1);
        let end = |line: &str| if line.starts_with("timeout") { " " } else { ": " };
        Ok(line.and_then(|line| line.split(end(line)).next()).map(str::to_owned))
    }

    /// The Debug text of `input`, without white space or trailing commas.
    pub fn value(&self, input: &[u8]) -> Result<String> {
        let (_, text) = self.replay(input, true)?;
        let dense: String = text.split_whitespace().collect();
        Ok(dense.replace(",]", "]").replace(",)", ")").replace(",}", "}"))
    }

    /// Minimizes with fuzzpath's binary, which leaves out cargo's check that the build is fresh.
    pub fn minimize_alone(&self, start: &[u8]) -> Result<Shrunk> {
        let mut command = Command::new(&self.binary);
        command.args(["-minimize_crash=1", "-exact_artifact_path=result", "start"]);
        self.minimize(Engine::Fuzzpath, &mut command, start, self.builder.scratch()?.path())
    }

    pub fn tmin_each(&self, engine: Engine, starts: &[Vec<u8>]) -> Result<Vec<Shrunk>> {
        // Projects share a build folder, so another may have displaced this binary.
        crate::builder::output(self.command(engine, "build")?.current_dir(self.copy()))?;
        starts.iter().map(|start| self.tmin(engine, start)).collect()
    }

    /// Minimizes with a tool's `tmin` command and its defaults.
    pub fn tmin(&self, engine: Engine, start: &[u8]) -> Result<Shrunk> {
        let folder = self.builder.scratch()?;
        let _ = fs::remove_dir_all(self.artifacts());
        let mut command = self.command(engine, "tmin")?;
        command.arg(folder.path().join("start"));
        match engine {
            Engine::Fuzzpath => command.arg("--output").arg(folder.path().join("result")),
            _ => command.args(["--", "-print_final_stats=1"]),
        };
        self.minimize(engine, &mut command, start, folder.path())
    }

    fn copy(&self) -> PathBuf {
        self.builder.copy_of(&self.project)
    }

    fn artifacts(&self) -> PathBuf {
        self.copy().join("artifacts").join(&self.name)
    }

    fn command(&self, engine: Engine, verb: &str) -> Result<Command> {
        let mut command = self.builder.command(engine)?;
        command.args([verb, "-s", "none", "--fuzz-dir"]).arg(self.copy());
        command.arg("--target-dir").arg(self.builder.target_dir(engine));
        command.arg(&self.name);
        Ok(command)
    }

    fn minimize(
        &self,
        engine: Engine,
        command: &mut Command,
        start: &[u8],
        folder: &Path,
    ) -> Result<Shrunk> {
        fs::write(folder.join("start"), start)?;
        let group = Group::start(command, folder)?;
        let status = group.wait(PATIENCE)?;
        let (seconds, log) = (group.wall_time(), group.log()?);
        group.interrupt(1.0)?;
        let (input, runs) = if engine == Engine::Fuzzpath {
            let result = fs::read(folder.join("result")).with_context(|| group.log_tail())?;
            let runs = last_number(&group.log()?.replace(',', ""), " bytes in ");
            (result, runs.unwrap_or(0))
        } else {
            ensure!(status.is_none() || log.contains("CRASH_MIN"), "{}", group.log_tail());
            let mut inputs = vec![start.to_vec()];
            for file in files::list(&self.artifacts())? {
                inputs.push(files::read(&file)?);
            }
            let reported: u64 = log.lines().filter_map(|line| engine.runs(line)).sum();
            let runs = reported + PEER_ROUND * log.matches("no crashes found").count() as u64;
            (inputs.into_iter().min_by_key(Vec::len).unwrap_or_default(), runs)
        };
        let is_same_failure = self.failure(&input)? == self.failure(start)?;
        Ok(Shrunk { input, is_same_failure, runs: runs as f64, seconds })
    }
}
