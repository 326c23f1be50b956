//! What `maximize` and swarm testing are worth.

use super::{appearance, build_target, Args};
use crate::builder::Builder;
use crate::process::Group;
use crate::stats::Spread;
use crate::table::{self, Table};
use anyhow::{Context, Result};
use std::process::Command;

/// A target, and what takes its help away.
type Case = (&'static str, fn(&mut Command));

const CASES: [Case; 2] =
    [("window", |it| _ = it.env("BLIND", "1")), ("segments", |it| _ = it.arg("-without=swarm"))];

pub fn run(args: &Args, builder: &Builder) -> Result<Table> {
    let mut table = Table::new(["ms to failure", "with", "without", "ratio"]);
    for (target, deprive) in CASES {
        let (binary, mut times) = (build_target(builder, target)?, [Vec::new(), Vec::new()]);
        for (seed, side) in (1..=args.trials).flat_map(|seed| [(seed, 0), (seed, 1)]) {
            let (mut search, folder) = (Command::new(&binary), builder.scratch()?);
            search.args([&format!("-seed={seed}"), "-exact_artifact_path=failed"]);
            if side == 1 {
                deprive(&mut search);
            }
            times[side].push(appearance(
                &Group::start(&mut search, folder.path())?,
                &folder.path().join("failed"),
                args.seconds,
            )?);
        }
        let [with, without] = times.map(|times| {
            let spread = Spread::of(times.iter().map(|it| it.unwrap_or(1000.0 * args.seconds)))?;
            Some((
                spread.median,
                format!(
                    "{}, {} of {}",
                    spread.show(table::significant),
                    times.iter().flatten().count(),
                    args.trials
                ),
            ))
        });
        let (with, without) = with.zip(without).context("there was no trial")?;
        table.row(target, [with.1, without.1, table::ratio(without.0 / with.0)]);
    }
    Ok(table)
}
