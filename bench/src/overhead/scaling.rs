//! How start-up and the cost of a run grow with the corpus and with the target.

use super::{generated, Args};
use crate::builder::Builder;
use crate::engine::Engine;
use crate::process::{self, Group};
use crate::stats::Spread;
use crate::suite::Suite;
use crate::table::{self, Table};
use crate::{files, fuzzer};
use anyhow::{ensure, Context, Result};
use std::path::PathBuf;
use std::process::Command;

const FILES: [usize; 2] = [10_000, 100_000];
const EDGES: [usize; 2] = [10_000, 200_000];

/// Cases come in pairs: one engine at the smaller size, then at the larger.
struct Case {
    engine: Engine,
    size: usize,
    binary: PathBuf,
    /// Given as a second corpus folder, which engines read and do not write.
    seeds: Option<PathBuf>,
}

pub fn corpus(args: &Args, builder: &Builder) -> Result<()> {
    let mut cases = Vec::new();
    for &engine in &args.engines {
        let binary = builder.build(engine, &Suite::Reach.project(), &["markdown"])?.remove(0);
        for size in FILES {
            let seeds = Some(generated::corpus(&builder.work, size)?);
            cases.push(Case { engine, size, binary: binary.clone(), seeds });
        }
    }
    let table = compare(args, builder, "files", &cases)?;
    println!("### Growth with the corpus\n\n{table}");
    println!("The target is reach/markdown, and the files are short random texts. {METHOD}\n");
    Ok(())
}

pub fn edges(args: &Args, builder: &Builder) -> Result<()> {
    let project = generated::project(&builder.work, &EDGES)?;
    let names = EDGES.map(generated::target_name);
    let mut cases = Vec::new();
    for &engine in &args.engines {
        let binaries = builder.build(engine, &project, &names.each_ref().map(String::as_str))?;
        let case = |(size, binary)| Case { engine, size, binary, seeds: None };
        cases.extend(EDGES.into_iter().zip(binaries).map(case));
    }
    let table = compare(args, builder, "edges", &cases)?;
    println!("### Growth with the target\n\n{table}");
    println!(
        "Inputs can reach about {} edges at either size, so only the size differs. {METHOD}\n",
        generated::REACHABLE_EDGES
    );
    Ok(())
}

const METHOD: &str = "Start-up is a whole run with `-runs=0`. The cost of a run is the time spent \
fuzzing, from the first new input saved, over the runs made beyond those of start-up.";

fn compare(args: &Args, builder: &Builder, unit: &str, cases: &[Case]) -> Result<Table> {
    let outcomes = args.repeat(cases, |case, seed| {
        measure(case, builder, seed, args.duration)
            .with_context(|| format!("{} with {} {unit}", case.engine, case.size))
    })?;
    let mut table = Table::new(["engine", unit, "start-up, ms", "a run, µs"]);
    for (pair, outcomes) in cases.chunks(2).zip(outcomes.chunks(2)) {
        let mut medians = Vec::new();
        for (case, trials) in pair.iter().zip(outcomes) {
            let spreads = (0..2).flat_map(|figure| Spread::of(trials.iter().map(|t| t[figure])));
            let size = case.size as f64;
            let cells = spreads.clone().map(|spread| spread.show(table::significant));
            table.row(case.engine, [table::count(size)].into_iter().chain(cells));
            medians.push(
                [size].into_iter().chain(spreads.map(|spread| spread.median)).collect::<Vec<_>>(),
            );
        }
        let growth = medians[0].iter().zip(&medians[1]);
        table.row("growth", growth.map(|(small, large)| format!("× {:.1}", large / small)));
    }
    Ok(table)
}

/// Milliseconds to start, and microseconds a run.
fn measure(case: &Case, builder: &Builder, seed: u32, duration: f64) -> Result<[f64; 2]> {
    let start = |flag: Option<&str>| -> Result<_> {
        let folder = builder.scratch()?;
        let mut command = Command::new(&case.binary);
        command.args(fuzzer::prepare(folder.path(), seed)?).args(&case.seeds).args(flag);
        Ok((Group::start(&mut command, folder.path())?, folder))
    };
    let runs = |group: &Group| -> Result<u64> {
        let runs = case.engine.runs(&group.log()?);
        runs.with_context(|| format!("no count of runs in:\n{}", group.log_tail()))
    };

    let (loading, _folder) = start(Some("-runs=0"))?;
    let succeeded = loading.wait(600.0)?.is_some_and(|status| status.success());
    let start_up = loading.wall_time();
    ensure!(succeeded, "`-runs=0` failed or did not stop:\n{}", loading.log_tail());

    // A long start-up varies by more than the time measured, so it cannot just be subtracted.
    let (fuzzing, folder) = start(None)?;
    while files::list(&folder.path().join("corpus"))?.is_empty() {
        let hopeful = fuzzing.status()?.is_none() && fuzzing.wall_time() < 2.0 * start_up + 60.0;
        ensure!(hopeful, "no input was saved:\n{}", fuzzing.log_tail());
        process::sleep(0.002)?;
    }
    let begun = fuzzing.wall_time();
    let status = fuzzing.wait(duration)?;
    let further_time = fuzzing.wall_time() - begun;
    ensure!(status.is_none(), "fuzzing ended early:\n{}", fuzzing.log_tail());
    fuzzing.interrupt(fuzzer::GRACE)?;
    let further_runs = runs(&fuzzing)?.saturating_sub(runs(&loading)?);
    ensure!(further_runs > 0, "fuzzing had not begun; raise --duration");
    Ok([1e3 * start_up, 1e6 * further_time / further_runs as f64])
}
