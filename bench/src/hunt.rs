//! The `hunt` subcommand.

use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::files;
use crate::process::{self, Group};
use crate::table::{self, Table};
use anyhow::{bail, Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A name and a version on each line.
const PUBLISHED: &str = include_str!("../published.txt");
/// Seconds after which a hunt is taken to have hung.
const PATIENCE: f64 = 1800.0;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    part: Part,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Hunt in copies of published crates, and leave each one's JSON in the work folder
    Published {
        /// Only these of bench/published.txt
        crates: Vec<String>,
        /// The seconds of each search
        #[arg(long, default_value_t = 20.0, value_parser = crate::seconds)]
        time: f64,
    },
    /// Compare copies of published crates with the versions that they are, which should show no difference
    Against {
        /// Only these of bench/published.txt
        crates: Vec<String>,
        /// The seconds of each search
        #[arg(long, default_value_t = 20.0, value_parser = crate::seconds)]
        time: f64,
    },
    /// Time a first hunt in made-up crates of several sizes, with no build folder or cached runtime
    Scale {
        /// The numbers of public functions, separated by commas
        #[arg(long, value_delimiter = ',', default_value = "10,100,1000")]
        functions: Vec<usize>,
    },
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let table = match &args.part {
        Part::Published { crates, time } => published(builder, crates, *time),
        Part::Against { crates, time } => against(builder, crates, *time),
        Part::Scale { functions } => scale(builder, functions),
    }?;
    println!("{table}");
    Ok(())
}

fn published(builder: &Builder, only: &[String], time: f64) -> Result<Table> {
    let mut table = Table::new([
        "crate",
        "targets",
        "functions called",
        "lines",
        "bugs",
        "reproduced",
        "preconditions",
        "seconds in all",
    ]);
    for (name, version) in chosen(only) {
        let (objects, seconds) = hunt_in(builder, (name, version), time, &[])?;
        let cells = objects
            .iter()
            .find(|it| it["type"] == "hunt")
            .map_or(vec!["none".to_owned(); 6], |it| cells(it, &objects));
        eprintln!("{name}: {}", cells.join(", "));
        table.row(format!("{name} {version}"), cells.into_iter().chain([format!("{seconds:.0}")]));
    }
    Ok(table)
}

fn against(builder: &Builder, only: &[String], time: f64) -> Result<Table> {
    let mut table = Table::new([
        "crate",
        "targets",
        "functions called",
        "runs",
        "differences",
        "seconds in all",
    ]);
    for (name, version) in chosen(only) {
        let (objects, seconds) = hunt_in(builder, (name, version), time, &["--against", version])?;
        let summary = objects.iter().find(|it| it["type"] == "hunt").unwrap_or(&Value::Null);
        let cells = [
            &cells(summary, &objects)[..2],
            &[
                summary["runs"].to_string(),
                summary["differences"].to_string(),
                format!("{seconds:.0}"),
            ],
        ]
        .concat();
        eprintln!("{name}: {}", cells.join(", "));
        table.row(format!("{name} {version}"), cells);
    }
    Ok(table)
}

fn chosen(only: &[String]) -> impl Iterator<Item = (&'static str, &'static str)> + '_ {
    let all = PUBLISHED.lines().filter_map(|line| line.split_once(' '));
    all.filter(|(name, _)| only.is_empty() || only.iter().any(|it| it == name))
}

/// The objects that a hunt in a copy of a crate prints, and the seconds that it takes.
fn hunt_in(
    builder: &Builder,
    (name, version): (&str, &str),
    time: f64,
    options: &[&str],
) -> Result<(Vec<Value>, f64)> {
    // Not in the work folder, which may lie inside a cargo workspace.
    let folder = tempfile::Builder::new().prefix("fuzzpath-hunt-").tempdir()?;
    let root = unpack(name, version, folder.path())?;
    let mut command = builder.command(Engine::Fuzzpath)?;
    command.args(["hunt", "--json", "--seed", "1", "--time", &time.to_string()]).args(options);
    let group =
        Group::start(command.env("CARGO_TARGET_DIR", builder.work.join("build/hunt")), &root)?;
    group.wait(PATIENCE)?;
    let (log, kind) = (group.log()?, if options.is_empty() { "hunt" } else { "against" });
    files::refresh(&builder.work.join(format!("{kind}/{name}.log")), log.as_bytes())?;
    Ok((
        log.lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
        group.wall_time(),
    ))
}

fn cells(summary: &Value, objects: &[Value]) -> Vec<String> {
    let number = |value: &Value| value.as_u64().unwrap_or(0);
    let (functions, uncalled) =
        (number(&summary["functions"]), summary["not_called"].as_array().map_or(0, Vec::len));
    vec![
        summary["targets"].to_string(),
        format!("{} of {functions}", functions - uncalled as u64),
        format!(
            "{}%",
            100 * number(&summary["lines"]["covered"]) / number(&summary["lines"]["total"]).max(1)
        ),
        summary["bugs"].to_string(),
        objects.iter().filter(|it| it["test"]["reproduces"] == true).count().to_string(),
        summary["preconditions"].to_string(),
    ]
}

/// Copies a crate from cargo's downloads.
pub fn unpack(name: &str, version: &str, folder: &Path) -> Result<PathBuf> {
    builder::output(
        Command::new("cargo").args(["info", &format!("{name}@{version}")]).current_dir(folder),
    )?;
    let home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or(std::env::home_dir().map(|it| it.join(".cargo")));
    let registries =
        fs::read_dir(home.context("cannot find cargo's home")?.join("registry/src"))?.flatten();
    let source =
        registries.map(|it| it.path().join(format!("{name}-{version}"))).find(|it| it.exists());
    let root = folder.join(name);
    builder::output(
        Command::new("cp")
            .arg("-r")
            .arg(source.context("cargo did not unpack the crate")?)
            .arg(&root),
    )?;
    // It may name a compiler that is too old to fuzz.
    let _ = ["rust-toolchain", "rust-toolchain.toml"].map(|file| fs::remove_file(root.join(file)));
    Ok(root)
}

fn scale(builder: &Builder, sizes: &[usize]) -> Result<Table> {
    let mut table =
        Table::new(["public functions", "seconds until it searches", "until the first bug"]);
    for &functions in sizes {
        let folder = tempfile::Builder::new().prefix("fuzzpath-hunt-").tempdir()?;
        let root = folder.path().join("wide");
        files::refresh(
            &root.join("Cargo.toml"),
            b"[package]\nname = \"wide\"\nedition = \"2021\"\n",
        )?;
        files::refresh(
            &root.join("src/lib.rs"),
            String::from_iter((0..functions.div_ceil(10)).map(module)).as_bytes(),
        )?;
        let mut command = builder.command(Engine::Fuzzpath)?;
        command
            .args(["hunt", "--seed", "1"])
            .env("FUZZPATH_CACHE_DIR", folder.path().join("cache"));
        let group =
            Group::start(command.env_remove("CARGO_TARGET_DIR").env("RUSTC_WRAPPER", ""), &root)?;
        let times = [until(&group, "Hunting with")?, until(&group, "This test reproduces it")?];
        group.interrupt(PATIENCE)?;
        table.row(functions, times.map(table::significant));
    }
    Ok(table)
}

/// The seconds from a command's start until it has said something.
fn until(group: &Group, text: &str) -> Result<f64> {
    while !group.log()?.contains(text) {
        if group.status()?.is_some() || group.wall_time() > PATIENCE {
            bail!("the hunt never said `{text}`:\n{}", group.log_tail());
        }
        process::sleep(0.1)?;
    }
    Ok(group.wall_time())
}

/// Ten functions, and a bug that takes several calls.
fn module(number: usize) -> String {
    format!(
        "pub mod part{number} {{
    pub struct Queue{number}(Vec<u32>);
    impl Queue{number} {{
        pub fn new() -> Self {{ Self(Vec::new()) }}
        pub fn parse(text: &str) -> Option<Self> {{ text.split(',').map(|it| it.parse().ok()).collect::<Option<_>>().map(Self) }}
        pub fn push(&mut self, item: u32) {{ self.0.push(item ^ {number}) }}
        pub fn pop(&mut self) -> Option<u32> {{ self.0.pop() }}
        pub fn get(&self, at: usize) -> Option<&u32> {{ self.0.get(at) }}
        pub fn keep(&mut self, is_kept: impl FnMut(&u32) -> bool) {{ self.0.retain(is_kept) }}
        pub fn join(&mut self, other: &Self) {{ self.0.extend(other.0.iter().take(9)) }}
        pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {{ self.0.iter().copied() }}
        pub fn middle(&self) -> u32 {{ if self.0.len() == 3 {{ self.0[self.0.len()] }} else {{ 0 }} }}
    }}
    pub fn count(bytes: &[u8], wanted: u8) -> usize {{ bytes.iter().filter(|&&it| it == wanted ^ {number}u32 as u8).count() }}
}}
"
    )
}
