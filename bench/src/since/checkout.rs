//! Git repositories of the crates, kept in `since/` in the work folder with their builds.

use super::change::{Change, Subject};
use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::{files, hunt};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const IGNORED: &str = "/log\ntarget/\n/fuzz/artifacts/\n/fuzz/corpus/\n";

/// A crate whose last commit is a change.
pub struct Checkout<'a> {
    builder: &'a Builder,
    pub root: PathBuf,
    stored_corpus: PathBuf,
}

impl<'a> Checkout<'a> {
    /// Commits the change in a clone of its own, builds that, and checks that the corpus passes.
    pub fn with_change(builder: &'a Builder, change: &Change) -> Result<Self> {
        let (base, base_stamp) = unchanged(builder, change.subject)?;
        let root = base.with_file_name(&change.name);
        eprintln!("preparing {}", change.name);
        unless_made(&root, &files::digest((change, base_stamp)), || {
            builder::output(git(&base).args(["clone", "-q", "."]).arg(&root))?;
            change.apply(&root)?;
            commit(&root, &change.name)
        })?;
        let checkout = Self { builder, root, stored_corpus: base.join("fuzz/corpus") };
        checkout.reset()?;
        builder::output(checkout.tool()?.arg("build"))?;
        builder::output(checkout.tool()?.arg("test"))
            .with_context(|| format!("the stored corpus must pass after {}", change.name))?;
        Ok(checkout)
    }

    /// `cargo fuzzpath` in this checkout, ready for a subcommand.
    pub fn tool(&self) -> Result<Command> {
        tool(self.builder, &self.root)
    }

    pub fn artifacts(&self) -> PathBuf {
        self.root.join("fuzz/artifacts")
    }

    /// Leaves the stored corpus, and no artifact.
    pub fn reset(&self) -> Result<()> {
        let corpus = self.root.join("fuzz/corpus");
        remove(&corpus)?;
        remove(&self.artifacts())?;
        builder::output(Command::new("cp").arg("-a").arg(&self.stored_corpus).arg(corpus)).map(drop)
    }
}

/// The repository of a crate as published, with its corpus, and a digest of what went into it.
fn unchanged(builder: &Builder, subject: Subject) -> Result<(PathBuf, String)> {
    let (package, folder) = (subject.fuzz_package(), builder.work.join("since"));
    let root = folder.join(subject.name);
    let stamp = files::digest((subject, builder::mirror(&package, builder.scratch()?.path())?));
    unless_made(&root, &stamp, || {
        eprintln!("growing the corpus of {}", subject.name);
        fs::create_dir_all(&folder)?;
        hunt::unpack(subject.name, subject.version, &folder)?;
        // The work folder may lie inside a cargo workspace.
        let manifest = root.join("Cargo.toml");
        files::refresh(&manifest, &[files::read(&manifest)?, b"\n[workspace]\n".into()].concat())?;
        files::refresh(&root.join(".gitignore"), IGNORED.as_bytes())?;
        builder::mirror(&package, &root.join("fuzz"))?;
        builder::output(git(&root).args(["init", "-q", "-b", "main"]))?;
        commit(&root, subject.version)?;
        let runs = subject.runs * package.target_names()?.len() as u64;
        let grow = ["run", "--all", "--seed", "1", "--runs", &runs.to_string()];
        builder::output(tool(builder, &root)?.args(grow)).map(drop)
    })?;
    Ok((root, stamp))
}

/// Makes `folder` anew, unless it was last made, to the end, with this stamp.
fn unless_made(folder: &Path, stamp: &str, make: impl FnOnce() -> Result<()>) -> Result<()> {
    let file = folder.join(".git/bench-stamp");
    if fs::read_to_string(&file).is_ok_and(|old| old == stamp) {
        return Ok(());
    }
    remove(folder)?;
    make()?;
    files::refresh(&file, stamp.as_bytes())
}

fn remove(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder).with_context(|| format!("removing {}", folder.display()))?;
    }
    Ok(())
}

fn tool(builder: &Builder, root: &Path) -> Result<Command> {
    let mut command = builder.command(Engine::Fuzzpath)?;
    // In one build folder, the lanes would wait for each other's lock.
    command.current_dir(root).env_remove("CARGO_TARGET_DIR");
    Ok(command)
}

fn commit(root: &Path, message: &str) -> Result<()> {
    builder::output(git(root).args(["add", "--all"]))?;
    builder::output(git(root).args(["commit", "-q", "-m", message])).map(drop)
}

fn git(root: &Path) -> Command {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=Bench", "-c", "user.email=bench@example.com"]);
    command.args(["-c", "commit.gpgsign=false"]).current_dir(root);
    command
}
