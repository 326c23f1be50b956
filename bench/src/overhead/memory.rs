//! Memory over a long run.

use super::{Args, LANES};
use crate::builder::Builder;
use crate::engine::Engine;
use crate::process::{self, Group, Memory};
use crate::table::{self, Table};
use crate::{fuzzer, lanes};
use anyhow::Result;
use std::path::Path;
use std::process::Command;

const ROWS: usize = 10;
const SAMPLING_INTERVAL: f64 = 0.25;

#[derive(Default)]
struct History {
    /// At each tenth of the run; fewer if the engine ended early.
    marks: Vec<Memory>,
    peak: Memory,
    early_end: Option<String>,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let step = args.memory_duration / ROWS as f64;
    for target in args.targets(&["markdown".into()])? {
        let mut binaries = Vec::new();
        for &engine in &args.engines {
            let built = builder.build(engine, &target.suite.project(), &[&target.name])?;
            binaries.extend(built.into_iter().map(|binary| (engine, binary)));
        }
        eprintln!("watching memory on {target} for {} s", args.memory_duration);
        let histories =
            lanes::run(LANES, &binaries, |(engine, binary)| watch(*engine, binary, builder, step))?;

        let mut header = vec!["MiB".to_string()];
        for engine in &args.engines {
            header.extend([format!("{engine} RSS"), format!("{engine} PSS")]);
        }
        let mut table = Table::new(header);
        let cells = |memory: Option<&Memory>| {
            [memory.map(|m| m.resident), memory.map(|m| m.proportional)]
                .map(|size| table::or_blank(size.map(table::significant)))
        };
        for row in 0..ROWS {
            let time = args.memory_duration * (row + 1) as f64 / ROWS as f64;
            table.row(format!("{time} s"), histories.iter().flat_map(|h| cells(h.marks.get(row))));
        }
        table.row("peak", histories.iter().flat_map(|history| cells(Some(&history.peak))));
        println!("### Memory on {target}\n\n{table}");
        println!(
            "Summed over the engine's processes every {SAMPLING_INTERVAL} s. RSS counts a shared \
             page once for each process; PSS divides it among them.\n"
        );
        for (engine, history) in args.engines.iter().zip(&histories) {
            if let Some(end) = &history.early_end {
                println!("{engine} {end}.\n");
            }
        }
    }
    Ok(())
}

fn watch(engine: Engine, binary: &Path, builder: &Builder, step: f64) -> Result<History> {
    let folder = builder.scratch()?;
    let mut command = Command::new(binary);
    // It finds timeouts that the peers do not.
    if engine == Engine::Fuzzpath {
        command.args(fuzzer::GO_ON);
    }
    let group = Group::start(command.args(fuzzer::prepare(folder.path(), 1)?), folder.path())?;
    let mut history = History::default();
    while history.marks.len() < ROWS {
        let mark = step * (history.marks.len() + 1) as f64;
        process::sleep(SAMPLING_INTERVAL.min(mark - group.wall_time()))?;
        if let Some(status) = group.status()? {
            history.early_end =
                Some(format!("ended after {:.0} s with {status}", group.wall_time()));
            break;
        }
        let now = group.memory();
        history.peak.resident = history.peak.resident.max(now.resident);
        history.peak.proportional = history.peak.proportional.max(now.proportional);
        if group.wall_time() >= mark {
            history.marks.push(now);
        }
    }
    Ok(history)
}
