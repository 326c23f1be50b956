//! What the sanitized twin costs a search.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::process::Group;
use crate::stats::{geometric_mean, Spread};
use crate::suite::{self, Suite, SuiteTarget};
use crate::table::{self, Table};
use crate::{judge, lanes};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these targets
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    #[arg(long, default_value_t = 3)]
    trials: u32,
    /// The seconds of each trial
    #[arg(long, default_value_t = 30)]
    duration: u32,
}

/// What one search came to.
struct Trial {
    speed: f64,
    edges: f64,
    sanitized: f64,
}

pub fn measure(args: &Args, builder: &Builder) -> Result<Table> {
    let targets = suite::select(&[Suite::Reach], &args.targets)?;
    let judges = builder.judges(&targets)?;
    for target in &targets {
        search(builder, (target, &judges[target]), false, (1, 1))?;
    }
    let mut table = Table::new([
        "target",
        "inputs sanitized",
        "runs a second",
        "over `-s none`",
        "edges",
        "over `-s none`",
    ]);
    let mut ratios = [Vec::new(), Vec::new()];
    for target in &targets {
        let jobs = Vec::from_iter((1..=args.trials).flat_map(|seed| [(seed, false), (seed, true)]));
        let trials = lanes::run(2, &jobs, |&(seed, is_plain)| {
            search(builder, (target, &judges[target]), is_plain, (seed, args.duration))
        })?;
        let spread = |side: usize, figure: fn(&Trial) -> f64| {
            Spread::of(trials.iter().skip(side).step_by(2).map(figure)).context("no trial")
        };
        let mut cells = vec![table::count(spread(0, |it| it.sanitized)?.median)];
        for (figure, ratios) in
            [|it: &Trial| it.speed, |it: &Trial| it.edges].into_iter().zip(&mut ratios)
        {
            let (ours, ratio) =
                (spread(0, figure)?, spread(0, figure)?.median / spread(1, figure)?.median);
            cells.extend([ours.show(table::count), table::ratio(ratio)]);
            ratios.push(ratio);
        }
        eprintln!("{target}: {}", cells.join("; "));
        table.row(&target.name, cells);
    }
    let [speed, edges] = ratios.map(|it| table::or_blank(geometric_mean(it).map(table::ratio)));
    table.row("geometric mean", [speed, String::new(), edges]);
    Ok(table)
}

fn search(
    builder: &Builder,
    (target, judge): (&SuiteTarget, &Path),
    is_plain: bool,
    (seed, seconds): (u32, u32),
) -> Result<Trial> {
    let (scratch, copy) = (builder.scratch()?, builder.copy_of(&target.suite.to_string()));
    let corpus = scratch.path().join("corpus");
    std::fs::create_dir(&corpus)?;
    let mut command = builder.command(Engine::Fuzzpath)?;
    command.args(["run", &target.name]).arg(&corpus).arg("--fuzz-dir").arg(&copy);
    command
        .args(["--json", "--keep-going", "--no-minimize", "--timeout", "1"])
        .args(is_plain.then_some("-snone"));
    command.args([
        "--seed",
        &seed.to_string(),
        "--time",
        &seconds.to_string(),
        "--",
        "-artifact_prefix=./",
    ]);
    let group = Group::start(
        command.env("CARGO_TARGET_DIR", builder.work.join("build/memory/fuzzpath")),
        scratch.path(),
    )?;
    group.wait(f64::INFINITY)?;
    let log = group.log()?;
    let summary = log
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find(|it| it["type"] == "summary");
    let summary =
        summary.with_context(|| format!("{target} gave no summary:\n{}", group.log_tail()))?;
    let number = |value: &Value| value.as_f64().unwrap_or(0.0);
    Ok(Trial {
        speed: number(&summary["runs"]) / number(&summary["seconds"]),
        edges: judge::edges(judge, &corpus)? as f64,
        sanitized: number(&summary["memory"]["inputs"]),
    })
}
