//! Builds each engine's binaries, and keeps them in the work folder.
//!
//! `suites/` holds copies of the projects, `build/ENGINE/` cargo's output, `bin/ENGINE/SUITE/`
//! the finished binaries and `runs/` the trials in progress.

use crate::engine::Engine;
use crate::suite::{Project, Score, Suite, SuiteTarget};
use crate::{afl, files};
use anyhow::{bail, ensure, Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use tempfile::TempDir;

#[derive(Clone, clap::Args)]
pub struct Tools {
    /// Where builds are cached and trials run [default: target/bench in the repository]
    #[arg(long, global = true, value_name = "DIR")]
    work: Option<PathBuf>,
    /// The cargo-fuzzpath executable [default: build the workspace's]
    #[arg(long, global = true, value_name = "PATH")]
    tool: Option<PathBuf>,
    /// The cargo-fuzz executable
    #[arg(long, global = true, value_name = "PATH", default_value = "cargo-fuzz")]
    cargo_fuzz: PathBuf,
    /// LibAFL's libFuzzer.a, as built by bench/build-libafl.sh
    #[arg(long, global = true, value_name = "PATH")]
    libafl: Option<PathBuf>,
    /// The folder that bench/build-afl.sh built AFL++ in
    #[arg(long, global = true, value_name = "DIR")]
    afl: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Builder {
    pub work: PathBuf,
    tools: Tools,
    tool: OnceLock<PathBuf>,
    rustflags: Vec<String>,
    /// Keep the binaries of another tool, and all output under other flags, apart from the usual.
    tool_suffix: String,
    flags_suffix: String,
}

pub type Binaries = BTreeMap<SuiteTarget, PathBuf>;

impl Builder {
    pub fn new(tools: Tools) -> Result<Self> {
        let default = files::repository().join("target/bench");
        let work = path::absolute(tools.work.as_ref().unwrap_or(&default))?;
        fs::create_dir_all(work.join("runs"))
            .with_context(|| format!("creating {}", work.display()))?;
        let (tool, rustflags, tool_suffix, flags_suffix) = Default::default();
        Ok(Self { work, tools, tool, rustflags, tool_suffix, flags_suffix })
    }

    /// One that builds with another cargo-fuzzpath, from the same copies and dependencies.
    pub fn with_tool(&self, name: &str, tool: &Path) -> Self {
        let tools = Tools { tool: Some(tool.into()), ..self.tools.clone() };
        Self { tools, tool_suffix: format!("-{name}"), ..self.clone() }
    }

    /// One that builds with these flags for the compiler.
    pub fn with_rustflags(&self, name: &str, flags: &[String]) -> Self {
        Self { rustflags: flags.into(), flags_suffix: format!("-{name}"), ..self.clone() }
    }

    pub fn has_libafl(&self) -> bool {
        self.tools.libafl.is_some()
    }

    /// Whether --afl was given.
    pub fn has_afl(&self) -> bool {
        self.tools.afl.is_some()
    }

    /// The folder that holds `afl-fuzz` and its library.
    pub fn afl(&self) -> Result<PathBuf> {
        let folder =
            self.tools.afl.as_ref().context("run bench/build-afl.sh, then pass --afl DIR")?;
        ensure!(
            folder.join(afl::LIBRARY).exists(),
            "{0} has no AFL++; run `bench/build-afl.sh {0}`",
            folder.display()
        );
        Ok(fs::canonicalize(folder)?)
    }

    /// The copy of a project that the engines build.
    pub fn copy_of(&self, project: &str) -> PathBuf {
        self.work.join("suites").join(project)
    }

    /// Where cargo builds for an engine.
    pub fn target_dir(&self, engine: Engine) -> PathBuf {
        self.work.join("build").join(engine.key().to_owned() + &self.flags_suffix)
    }

    /// A new folder that is deleted when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(TempDir::with_prefix_in("run-", self.work.join("runs"))?)
    }

    /// `cargo fuzzpath` or `cargo fuzz`, ready for a subcommand.
    pub fn command(&self, engine: Engine) -> Result<Command> {
        let (program, name) = match engine {
            Engine::Fuzzpath => (self.tool()?, "fuzzpath"),
            Engine::Afl => bail!("AFL++ has no cargo subcommand here; it runs only in `race`"),
            _ => (&self.tools.cargo_fuzz, "fuzz"),
        };
        let mut command = if program.components().count() > 1 {
            Command::new(path::absolute(program)?)
        } else {
            Command::new(program)
        };
        command.arg(name);
        if !self.rustflags.is_empty() {
            command.env("CARGO_ENCODED_RUSTFLAGS", self.rustflags.join("\x1f"));
        }
        Ok(command)
    }

    fn tool(&self) -> Result<&PathBuf> {
        if let Some(tool) = self.tools.tool.as_ref().or(self.tool.get()) {
            return Ok(tool);
        }
        let messages = output(
            Command::new("cargo")
                .args(["build", "--release", "-p", "cargo-fuzzpath"])
                .arg("--message-format=json-render-diagnostics")
                .current_dir(files::repository()),
        )?;
        let tool = messages
            .lines()
            .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
            .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
            .find(|path| path.ends_with("cargo-fuzzpath"))
            .context("cargo built no cargo-fuzzpath; name one with --tool")?;
        Ok(self.tool.get_or_init(|| tool))
    }

    pub fn binaries(&self, engine: Engine, targets: &[SuiteTarget]) -> Result<Binaries> {
        let mut binaries = Binaries::new();
        for suite in Suite::ALL {
            let members = targets.iter().filter(|target| target.suite == suite);
            let names: Vec<&str> = members.clone().map(|t| t.name.as_str()).collect();
            binaries.extend(members.cloned().zip(self.build(engine, &suite.project(), &names)?));
        }
        Ok(binaries)
    }

    /// The binaries that score those of `targets` that race for edges or panics.
    pub fn judges(&self, targets: &[SuiteTarget]) -> Result<Binaries> {
        let mut judged = targets.to_vec();
        judged.retain(|target| target.suite.score() != Score::Time);
        self.binaries(Engine::Libfuzzer, &judged)
    }

    /// Brings the named targets up to date, and returns their binaries in the same order.
    pub fn build(&self, engine: Engine, project: &Project, names: &[&str]) -> Result<Vec<PathBuf>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let copy = self.copy_of(&project.name);
        let sources = mirror(project, &copy)?;
        // Suites share a build folder and may share a target's name, so binaries move out.
        let owner = [engine.key(), &self.flags_suffix, &self.tool_suffix].concat();
        let shelf = self.work.join("bin").join(owner).join(&project.name);
        fs::create_dir_all(&shelf)?;

        let stamp = self.stamp(engine, &sources)?;
        let stamp_file = |name: &str| shelf.join(name).with_extension("stamp");
        let is_fresh = |name: &str| {
            let old = fs::read_to_string(stamp_file(name)).ok();
            stamp.is_some() && old == stamp && shelf.join(name).exists()
        };
        let stale: Vec<&str> = names.iter().copied().filter(|n| !is_fresh(n)).collect();
        // The tools build one target or all of them, and only the latter uses every core.
        let batches = if 2 * stale.len() > project.target_names()?.len() {
            vec![None]
        } else {
            stale.into_iter().map(Some).collect()
        };
        for only in batches {
            eprintln!("building {} {} for {engine}", project.name, only.unwrap_or("targets"));
            for built in self.compile(engine, project, &copy, only)? {
                let name = built.file_name().context("a binary has no name")?;
                let partial = shelf.join(name).with_extension("partial");
                fs::copy(&built, &partial)
                    .with_context(|| format!("copying {}", built.display()))?;
                fs::rename(partial, shelf.join(name))?;
                if let Some(stamp) = &stamp {
                    fs::write(stamp_file(&name.to_string_lossy()), stamp)?;
                }
            }
        }
        Ok(names.iter().map(|name| shelf.join(name)).collect())
    }

    /// A digest of all that goes into a peer's binary. fuzzpath is always asked to build.
    fn stamp(&self, engine: Engine, sources: &str) -> Result<Option<String>> {
        let library = match engine {
            Engine::Fuzzpath => return Ok(None),
            Engine::Afl => {
                let library = files::read(&self.afl()?.join(afl::LIBRARY))?;
                return Ok(Some(files::digest((sources, rustc()?, afl::RUSTFLAGS, library))));
            }
            Engine::Libafl => Some(self.libafl()?.metadata()?.modified()?),
            Engine::Libfuzzer | Engine::Asan => None,
        };
        let cargo_fuzz = output(self.command(engine)?.arg("--version"))
            .context("run `cargo install cargo-fuzz`, or pass --cargo-fuzz PATH")?;
        Ok(Some(files::digest((sources, rustc()?, cargo_fuzz, library))))
    }

    fn libafl(&self) -> Result<PathBuf> {
        let library = self.tools.libafl.as_ref();
        let library = library.context("run bench/build-libafl.sh, then pass --libafl PATH")?;
        fs::canonicalize(library).with_context(|| format!("finding {}", library.display()))
    }

    fn compile(
        &self,
        engine: Engine,
        project: &Project,
        copy: &Path,
        only: Option<&str>,
    ) -> Result<Vec<PathBuf>> {
        let (target_dir, host) = (self.target_dir(engine), host()?);
        let mut command = match engine {
            Engine::Afl => self.afl_build(&host, only),
            _ => {
                let mut command = self.command(engine)?;
                command.arg("build").args(only).arg("--fuzz-dir").arg(copy);
                command
            }
        };
        command.current_dir(copy).arg("--target-dir").arg(&target_dir);
        match engine {
            Engine::Fuzzpath => {
                return Ok(output(&mut command)?.lines().map(|line| copy.join(line)).collect());
            }
            Engine::Libfuzzer => command.args(["-s", "none"]),
            Engine::Asan => command.env("RUSTC_BOOTSTRAP", "1"),
            Engine::Libafl => {
                command.args(["-s", "none"]).env("CUSTOM_LIBFUZZER_PATH", self.libafl()?)
            }
            Engine::Afl => command.env("CUSTOM_LIBFUZZER_PATH", self.afl()?.join(afl::LIBRARY)),
        };
        output(&mut command)?;

        let folder = target_dir.join(host).join("release");
        Ok(match only {
            Some(name) => vec![folder.join(name)],
            None => project.target_names()?.iter().map(|name| folder.join(name)).collect(),
        })
    }

    /// `cargo build` with cargo-afl's flags. Naming the host keeps them from build scripts.
    fn afl_build(&self, host: &str, only: Option<&str>) -> Command {
        let mut command = Command::new("cargo");
        command.args(["build", "--release", "--target", host]);
        command.args(only.map(|name| format!("--bin={name}")));
        let flags = afl::RUSTFLAGS.into_iter().chain(self.rustflags.iter().map(String::as_str));
        command.env("CARGO_ENCODED_RUSTFLAGS", flags.collect::<Vec<_>>().join("\x1f"));
        command.env("CUSTOM_LIBFUZZER_STD_CXX", "none");
        command
    }
}

/// Copies a project's sources to `copy`, and returns their digest.
pub fn mirror(project: &Project, copy: &Path) -> Result<String> {
    let targets = project.target_names()?.into_iter();
    let targets = targets.map(|name| format!("fuzz_targets/{name}.rs"));
    let mut sources = Vec::new();
    for file in targets.chain(["Cargo.toml".into(), "Cargo.lock".into()]) {
        let contents = files::read(&project.source.join(&file))?;
        files::refresh(&copy.join(&file), &contents)?;
        sources.push((file, contents));
    }
    Ok(files::digest(sources))
}

fn rustc() -> Result<String> {
    output(Command::new("rustc").arg("-vV"))
}

fn host() -> Result<String> {
    let host = rustc()?.lines().find_map(|line| line.strip_prefix("host: ")).map(String::from);
    host.context("rustc names no host")
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("starting {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} ended with {}", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
