//! Runs per second on the empty target.

use super::Args;
use crate::builder::Builder;
use crate::stats::Spread;
use crate::suite::{Suite, SuiteTarget, EMPTY};
use crate::table::{self, Table};
use crate::trial::Trial;
use anyhow::{Context, Result};

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let target = SuiteTarget { suite: Suite::Added, name: EMPTY.into() };
    let mut cases = Vec::new();
    for &engine in &args.engines {
        cases.push((engine, builder.build(engine, &target.suite.project(), &[EMPTY])?.remove(0)));
    }
    let speeds = args.repeat(&cases, |(engine, binary), seed| {
        let trial = Trial {
            engine: *engine,
            target: &target,
            binary,
            build: "",
            judge: None,
            samples: &[],
            flags: &[],
            seed,
            stops: vec![args.duration],
            cpu_time: false,
        };
        let record = trial.run(builder)?;
        record.runs_per_second.with_context(|| format!("no count of runs from {record}"))
    })?;

    let speeds: Vec<Spread> = speeds.into_iter().flat_map(Spread::of).collect();
    let last = speeds.len() - 1;
    let mut table =
        Table::new(["engine", "runs per second", &format!("over {}", args.engines[last])]);
    for (engine, speed) in args.engines.iter().zip(&speeds) {
        table.row(
            engine,
            [speed.show(table::count), table::ratio(speed.median / speeds[last].median)],
        );
    }
    println!("### Speed on an empty target\n\n{table}");
    Ok(())
}
