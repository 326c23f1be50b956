//! The `t-norms` and `forecast` subcommands. They count runs, so the machine's speed is no matter.

use crate::builder::Builder;
use crate::engine::{last_number, Engine};
use crate::lanes;
use crate::stats::{geometric_mean, Spread};
use crate::suite::{self, Suite};
use crate::table::{self, Table};
use anyhow::{Context, Result};
use std::path::Path;
use std::process::Command;

const LANES: usize = 2;
const RUNS: &str = "stat::number_of_executed_units:";

/// Runs a binary to its end, and returns whether it found a failure, and its log.
fn fuzz(builder: &Builder, binary: &Path, flags: &str) -> Result<(bool, String)> {
    let folder = builder.scratch()?;
    let mut command = Command::new(binary);
    command.args(flags.split(' ')).arg("-print_final_stats=1").current_dir(folder.path());
    let output = command.output()?;
    Ok((!output.status.success(), String::from_utf8_lossy(&output.stderr).into()))
}

fn read(log: &str, label: &str) -> Result<u64> {
    last_number(log, label).with_context(|| format!("no `{label}` in:\n{log}"))
}

/// Compares the t-norms under the classic strategy, on four nested bytes.
pub fn t_norms(builder: &Builder) -> Result<()> {
    const LIMIT: u64 = 1_000_000;
    let binary = builder.build(Engine::Fuzzpath, &Suite::Puzzles.project(), &["bad"])?.remove(0);
    let mut cases = vec![("min", 0.9, 2000)];
    for t_norm in ["product", "lukasiewicz"] {
        cases.extend([0.9, 0.5, 0.001].map(|confidence| (t_norm, confidence, 100)));
    }
    let mut table =
        Table::new(["t-norm", "confidence", "seeds", "solved", "mean runs when solved"]);
    for (t_norm, confidence, seeds) in cases {
        let results = lanes::run(LANES, &(1..=seeds).collect::<Vec<u32>>(), |seed| {
            let flags = format!("-strategy=classic -max_len=4 -t_norm={t_norm} -confidence={confidence} -seed={seed} -runs={LIMIT}");
            let (is_solved, log) = fuzz(builder, &binary, &flags)?;
            Ok(is_solved.then_some(read(&log, RUNS)? as f64))
        })?;
        let solved: Vec<f64> = results.into_iter().flatten().collect();
        let mean = (!solved.is_empty()).then(|| solved.iter().sum::<f64>() / solved.len() as f64);
        let counts = [f64::from(seeds), solved.len() as f64].map(table::count);
        table.row(
            t_norm,
            [confidence.to_string()]
                .into_iter()
                .chain(counts)
                .chain([table::or_blank(mean.map(table::count))]),
        );
    }
    println!("### Runs to solve `bad`, of at most {}\n\n{table}", table::count(LIMIT as f64));
    Ok(())
}

/// Checks the estimate of the runs to the next edge. One search stops at a count of runs and gives
/// its estimate. A second, with the same seed, freezes its corpus there and goes on. That takes
/// targets that repeat by seed and do not fail, as those of `reach`.
pub fn forecast(builder: &Builder) -> Result<()> {
    const FREEZE: u64 = 200_000;
    const SEEDS: [u32; 3] = [1, 2, 3];
    /// The frozen search runs for as long as this many new edges should take.
    const EXPECTED: u64 = 4;
    let targets = suite::select(&[Suite::Reach], &[])?;
    let mut table = Table::new(["target", "estimated runs", "runs when frozen", "ratio"]);
    let mut ratios = Vec::new();
    for (target, binary) in builder.binaries(Engine::Fuzzpath, &targets)? {
        let trials = lanes::run(LANES, &SEEDS, |seed| {
            let (_, before) = fuzz(builder, &binary, &format!("-seed={seed} -runs={FREEZE}"))?;
            let estimate = read(&before, "next_edge:")?;
            let flags = format!(
                "-seed={seed} -freeze_after={FREEZE} -runs={}",
                FREEZE + EXPECTED * estimate
            );
            let (_, after) = fuzz(builder, &binary, &flags)?;
            let finds = read(&after, "edge_finds:")?.checked_sub(read(&before, "edge_finds:")?);
            Ok((estimate, finds.with_context(|| format!("{target} did not repeat seed {seed}"))?))
        })?;
        let estimate =
            Spread::of(trials.iter().map(|trial| trial.0 as f64)).context("no trials")?;
        let finds: u64 = trials.iter().map(|trial| trial.1).sum();
        let ratio = (finds > 0).then(|| (EXPECTED * SEEDS.len() as u64) as f64 / finds as f64);
        let frozen = ratio.map(|ratio| table::count(ratio * estimate.median));
        table.row(
            &target.name,
            [
                estimate.show(table::count),
                table::or_blank(frozen),
                table::or_blank(ratio.map(table::significant)),
            ],
        );
        ratios.extend(ratio);
    }
    table.row("geometric mean", [table::or_blank(geometric_mean(ratios).map(table::significant))]);
    println!("### Runs to the next edge, after {}\n\n{table}", table::count(FREEZE as f64));
    Ok(())
}
