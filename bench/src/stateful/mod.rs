//! The `stateful` subcommand.

mod guidance;
mod systems;

use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::files;
use crate::process::{self, Group};
use crate::stats::Spread;
use crate::table::{self, Table};
use anyhow::{ensure, Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

#[path = "../../../runtime/harness/src/format.rs"]
#[allow(dead_code, reason = "this only counts and writes steps")]
mod format;

const MODELS: [&str; 3] = ["stale_cache", "sqlite", "tombstone"];
/// The seconds between two looks for a file. Some of these times are about a millisecond.
const GLANCE: f64 = 0.0001;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Part {
    /// Three models beside proptest-state-machine
    Models,
    /// The time to a failure with `maximize` or swarm testing, and without
    Guidance,
    /// `tmin` on histories of redb and im
    Real,
    /// `tmin` on a slow system, beside the tool that --other names
    Slow,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to measure, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "models,guidance,real,slow")]
    parts: Vec<Part>,
    /// Another cargo-fuzzpath executable
    #[arg(long)]
    other: Option<PathBuf>,
    /// Run only these models
    #[arg(long, value_delimiter = ',', value_parser = MODELS, default_values = MODELS)]
    models: Vec<String>,
    /// Seeds for each model and tool
    #[arg(long, default_value_t = 11)]
    trials: u32,
    /// The time to find a failure, and again to shrink it
    #[arg(long, default_value_t = 60.0, value_parser = crate::seconds)]
    seconds: f64,
}

/// Milliseconds to the failure, steps after shrinking, and milliseconds to shrink.
type Figures = [f64; 3];

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    for part in &args.parts {
        let table = match part {
            Part::Models => models(args, builder),
            Part::Guidance => guidance::run(args, builder),
            Part::Real => systems::real(args, builder),
            Part::Slow => systems::slow(args, builder),
        }?;
        println!("{table}");
    }
    Ok(())
}

fn models(args: &Args, builder: &Builder) -> Result<Table> {
    let peer = build_peer(builder)?;
    let mut table =
        Table::new(["", "found", "ms to failure", "steps after shrinking", "ms to shrink"]);
    for model in &args.models {
        let binary = build_target(builder, model)?;
        eprintln!("measuring {model}");
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for seed in 1..=args.trials {
            ours.extend(our_trial(&binary, seed, builder.scratch()?.path(), args.seconds)?);
            let mut command = Command::new(&peer);
            command.args([model, &seed.to_string()]);
            theirs.extend(peer_trial(&mut command, builder.scratch()?.path(), args.seconds)?);
        }
        for (tool, trials) in [("fuzzpath", ours), ("proptest", theirs)] {
            let shown = [table::significant, table::count, table::significant];
            let cells = shown.into_iter().enumerate().map(|(index, number)| {
                let spread = Spread::of(trials.iter().map(|figures| figures[index]));
                table::or_blank(spread.map(|spread| spread.show(number)))
            });
            let found = format!("{} of {}", trials.len(), args.trials);
            table.row(format!("{model}, {tool}"), [found].into_iter().chain(cells));
        }
    }
    Ok(table)
}

fn build_peer(builder: &Builder) -> Result<PathBuf> {
    let target_dir = builder.work.join("build/state-machine");
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(&target_dir);
    builder::output(cargo.current_dir(files::repository().join("bench/state-machine")))?;
    Ok(target_dir.join("release/state-machine"))
}

fn build_target(builder: &Builder, model: &str) -> Result<PathBuf> {
    let mut command = builder.command(Engine::Fuzzpath)?;
    command
        .args(["build", model, "--fuzz-dir"])
        .arg(files::repository().join("tests/examples/fuzz"));
    command.arg("--target-dir").arg(builder.target_dir(Engine::Fuzzpath));
    Ok(builder::output(&mut command)?.trim_end().into())
}

fn our_trial(binary: &Path, seed: u32, folder: &Path, seconds: f64) -> Result<Option<Figures>> {
    let mut search = Command::new(binary);
    search.args([&format!("-seed={seed}"), "-exact_artifact_path=failed"]);
    let group = Group::start(&mut search, folder)?;
    let Some(to_failure) = appearance(&group, &folder.join("failed"), seconds)? else {
        return Ok(None);
    };
    group.wait(seconds)?;

    let [steps, to_shrink] = shrink(&mut Command::new(binary), folder, seconds)?;
    Ok(Some([to_failure, steps, to_shrink]))
}

/// Has a binary shrink the file `failed`, and gives the steps that are left and the milliseconds.
fn shrink(binary: &mut Command, folder: &Path, seconds: f64) -> Result<[f64; 2]> {
    binary.args(["-minimize_crash=1", "-exact_artifact_path=shrunk", "failed"]);
    let (group, shrunk) = (Group::start(binary, folder)?, folder.join("shrunk"));
    let to_shrink = appearance(&group, &shrunk, seconds)?.context("tmin did not finish")?;
    let mut layout = format::Layout::default();
    layout.read(&files::read(&shrunk)?);
    Ok([layout.steps.len() as f64, to_shrink])
}

fn peer_trial(command: &mut Command, folder: &Path, seconds: f64) -> Result<Option<Figures>> {
    let (group, shrunk) = (Group::start(command, folder)?, folder.join("shrunk"));
    let Some(to_failure) = appearance(&group, &folder.join("failed"), seconds)? else {
        return Ok(None);
    };
    let to_end = appearance(&group, &shrunk, 2.0 * seconds)?.context("the peer did not finish")?;
    group.wait(seconds)?;
    Ok(Some([to_failure, fs::read_to_string(shrunk)?.parse()?, to_end - to_failure]))
}

/// The milliseconds from a group's start until a file is there, unless that takes over `seconds`.
fn appearance(group: &Group, file: &Path, seconds: f64) -> Result<Option<f64>> {
    while group.wall_time() < seconds {
        let has_ended = group.status()?.is_some();
        if file.exists() {
            return Ok(Some(group.wall_time() * 1000.0));
        }
        ensure!(!has_ended, "a tool ended with no result:\n{}", group.log_tail());
        process::sleep(GLANCE)?;
    }
    Ok(None)
}
