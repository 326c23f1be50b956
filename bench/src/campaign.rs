//! The `campaign` subcommand.

use crate::builder::Builder;
use crate::engine::{last_number, Engine};
use crate::process::Group;
use crate::stats::Spread;
use crate::suite::Project;
use crate::table::{self, Table};
use crate::{files, fuzzer};
use anyhow::{ensure, Context, Result};
use std::path::Path;
use std::process::Command;

const TARGET: &str = "tripwire";
/// The time that the target's arithmetic is set to take.
const MICROSECONDS: f64 = 20.0;
/// What `-j 2` and `--keep-going` pass to the binary.
const TWO_JOBS: &[&str] = &["-fork=2", "-ignore_timeouts=0", "-ignore_ooms=0"];
const KEEP_GOING: &[&str] = &["-fork=1", "-ignore_crashes=1"];

#[derive(clap::Args)]
pub struct Args {
    /// The engines to measure
    #[arg(long, value_delimiter = ',', default_value = "fuzzpath,libfuzzer")]
    engines: Vec<Engine>,
    /// Seconds for each search
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// How many seeds
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
}

/// The target, as its variables set it up.
#[derive(Clone, Copy)]
struct Subject<'a> {
    builder: &'a Builder,
    binary: &'a Path,
    rounds: u64,
    parses: bool,
}

/// What one search did.
struct Pace {
    runs_per_second: f64,
    failing_share: f64,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let project =
        Project { name: TARGET.into(), source: files::repository().join("bench/tripwire") };
    let build =
        |engine| Ok::<_, anyhow::Error>(builder.build(engine, &project, &[TARGET])?.remove(0));
    let binaries: Vec<_> = args.engines.iter().copied().map(build).collect::<Result<_>>()?;
    let mut probe =
        Subject { builder, binary: &build(Engine::Fuzzpath)?, rounds: 300, parses: false };
    for _ in 0..2 {
        let speed = probe.search(&[], false, 1, 1)?.runs_per_second;
        probe.rounds = (probe.rounds as f64 * speed * MICROSECONDS / 1e6) as u64;
    }

    let mut table = Table::new([
        "",
        "runs a second",
        "two jobs, over that",
        "with panics, over that",
        "runs that panic, %",
    ]);
    for (engine, binary) in args.engines.iter().zip(&binaries) {
        for (name, parses) in [("arithmetic", false), ("Markdown", true)] {
            eprintln!("measuring {engine} on {name}");
            // The parser takes about a third of that time.
            let rounds = if parses { probe.rounds * 2 / 3 } else { probe.rounds };
            table.row(
                format!("{engine}, {name}"),
                Subject { binary, rounds, parses, ..probe }.row(args)?,
            );
        }
    }
    println!("{table}");
    Ok(())
}

impl Subject<'_> {
    fn row(&self, args: &Args) -> Result<Vec<String>> {
        let mut columns = [const { Vec::new() }; 4];
        for seed in 1..=args.trials {
            let search = |flags, panics| self.search(flags, panics, args.seconds, seed);
            let plain = search(&[], false)?.runs_per_second;
            let (parallel, failing) = (search(TWO_JOBS, false)?, search(KEEP_GOING, true)?);
            let figures = [
                plain,
                parallel.runs_per_second / plain,
                failing.runs_per_second / plain,
                100.0 * failing.failing_share,
            ];
            columns.iter_mut().zip(figures).for_each(|(column, figure)| column.push(figure));
        }
        let formats = [table::count, table::ratio, table::ratio, table::significant];
        let cell = |(column, format)| table::or_blank(Spread::of(column).map(|it| it.show(format)));
        Ok(columns.into_iter().zip(formats).map(cell).collect())
    }

    fn search(&self, flags: &[&str], panics: bool, seconds: u32, seed: u32) -> Result<Pace> {
        let folder = self.builder.scratch()?;
        let mut command = Command::new(self.binary);
        command.args(fuzzer::prepare(folder.path(), seed)?).args(flags);
        command.arg(format!("-max_total_time={seconds}")).env("ROUNDS", self.rounds.to_string());
        for (name, is_on) in [("PARSES", self.parses), ("PANICS", panics)] {
            command.env(name, u8::from(is_on).to_string());
        }
        let group = Group::start(&mut command, folder.path())?;
        let has_ended = group.wait(f64::from(seconds) + 60.0)?.is_some();
        ensure!(has_ended, "{command:?} did not end:\n{}", group.log_tail());
        let (time, log) = (group.wall_time(), group.log()?);
        // Under -fork, libFuzzer has its totals only in the last status line.
        let status = log.lines().rfind(|line| line.starts_with('#') && line.contains(" cov: "));
        let runs = status.and_then(|line| last_number(line, "#"));
        let runs =
            runs.with_context(|| format!("no count of runs in:\n{}", group.log_tail()))? as f64;
        let crashes = last_number(&log, "oom/timeout/crash: 0/0/").unwrap_or(0) as f64;
        Ok(Pace { runs_per_second: runs / time, failing_share: crashes / runs })
    }
}
