//! Measures `tmin` beside `cargo fuzz tmin`.

mod simplest;
pub mod starts;
mod subject;

pub use subject::Subject;

use crate::builder::Builder;
use crate::engine::Engine;
use crate::stats::Spread;
use crate::table::{count, or_blank, significant, Table};
use anyhow::Result;
use starts::Dice;
use subject::Shrunk;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    /// The twelve challenges of tests/suites/shrink
    Values,
    /// The real failures of tests/suites/faults
    Faults,
    /// Ten bytes that matter in 1 MiB and in 10 MiB
    Large,
    /// The targets of tests/suites/deaths, padded with a kilobyte
    Deaths,
}

#[derive(clap::Args)]
pub struct Args {
    /// What to measure, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "values,faults,large,deaths")]
    parts: Vec<Part>,
    /// Measure only these targets
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// Failing inputs for each challenge
    #[arg(long, default_value_t = 100)]
    starts: usize,
    /// How many of those, and how many of each fault, go through both tools' commands
    #[arg(long, default_value_t = 3)]
    peer_starts: usize,
    /// Only build, and find the failing inputs, which are kept in the work folder
    #[arg(long)]
    prepare: bool,
}

type Measure = fn(&Args, &[Subject]) -> Result<Table>;

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    for &part in &args.parts {
        let (folder, measure): (_, Measure) = match part {
            Part::Values => ("tests/suites/shrink", values),
            Part::Faults => ("tests/suites/faults", faults),
            Part::Large => ("tests/fixtures/minimize", large),
            Part::Deaths => ("tests/suites/deaths", deaths),
        };
        let is_wanted = |name: &str| match part {
            Part::Large => name == "scattered",
            _ => args.targets.is_empty() || args.targets.iter().any(|wanted| wanted == name),
        };
        let subjects = Subject::build(builder, folder, part != Part::Deaths, &is_wanted)?;
        if !args.prepare {
            println!("{}", measure(args, &subjects)?);
        } else if let Part::Values | Part::Faults = part {
            let wanted = if part == Part::Values { args.starts } else { args.peer_starts };
            subjects.iter().try_for_each(|subject| starts::failing(subject, wanted).map(drop))?;
        }
    }
    Ok(())
}

fn median(results: &[Shrunk], figure: fn(&Shrunk) -> f64, show: fn(f64) -> String) -> String {
    or_blank(Spread::of(results.iter().map(figure)).map(|spread| show(spread.median)))
}

fn values(args: &Args, subjects: &[Subject]) -> Result<Table> {
    let mut table = Table::new([
        "target",
        "simplest",
        "runs",
        "seconds",
        "slowest",
        "whole command",
        "cargo-fuzz: simplest",
        "runs",
        "whole command",
    ]);
    for subject in subjects {
        eprintln!("minimizing {}", subject.name);
        let starts = starts::failing(subject, args.starts)?;
        let shared = &starts[..args.peer_starts.min(starts.len())];
        let alone = starts.iter().map(|start| subject.minimize_alone(start));
        let alone = alone.collect::<Result<Vec<_>>>()?;
        let ours = subject.tmin_each(Engine::Fuzzpath, shared)?;
        let theirs = subject.tmin_each(Engine::Libfuzzer, shared)?;
        let score = |results: &[Shrunk], is_ours: bool| {
            let mut hits = 0;
            for (index, result) in results.iter().enumerate() {
                let value = subject.value(&result.input)?;
                if result.is_same_failure && simplest::is_simplest(&subject.name, &value) {
                    hits += 1;
                } else if is_ours {
                    eprintln!("start {index} ended at {value}");
                }
            }
            anyhow::Ok(format!("{hits}/{}", results.len()))
        };
        let slowest = Spread::of(alone.iter().map(|result| result.seconds));
        let cells = [
            score(&alone, true)?,
            median(&alone, |result| result.runs, count),
            median(&alone, |result| result.seconds, significant),
            or_blank(slowest.map(|spread| significant(spread.high))),
            median(&ours, |result| result.seconds, significant),
            score(&theirs, false)?,
            median(&theirs, |result| result.runs, count),
            median(&theirs, |result| result.seconds, significant),
        ];
        table.row(&subject.name, cells);
    }
    Ok(table)
}

/// Each result's length, marked if it gives another failure than its start did.
fn lengths(results: &[Shrunk]) -> String {
    let mark = |result: &Shrunk| if result.is_same_failure { "" } else { "*" };
    let shown = results.iter().map(|result| format!("{}{}", result.input.len(), mark(result)));
    shown.collect::<Vec<_>>().join(", ")
}

fn faults(args: &Args, subjects: &[Subject]) -> Result<Table> {
    let mut table = Table::new([
        "target",
        "bytes at the start",
        "bytes",
        "runs",
        "seconds",
        "cargo-fuzz: bytes",
        "runs",
        "seconds",
        "ours longer",
    ]);
    for subject in subjects {
        eprintln!("minimizing {}", subject.name);
        let starts = starts::failing(subject, args.peer_starts)?;
        let ours = subject.tmin_each(Engine::Fuzzpath, &starts)?;
        let theirs = subject.tmin_each(Engine::Libfuzzer, &starts)?;
        let sizes: Vec<_> = starts.iter().map(|start| start.len().to_string()).collect();
        let mut cells = vec![sizes.join(", ")];
        for results in [&ours, &theirs] {
            cells.push(lengths(results));
            cells.push(median(results, |result| result.runs, count));
            cells.push(median(results, |result| result.seconds, significant));
        }
        let is_longer = |(ours, theirs): &(&Shrunk, &Shrunk)| {
            theirs.is_same_failure && ours.input.len() > theirs.input.len()
        };
        cells.push(ours.iter().zip(&theirs).filter(is_longer).count().to_string());
        table.row(&subject.name, cells);
    }
    Ok(table)
}

fn large(_: &Args, subjects: &[Subject]) -> Result<Table> {
    let mut table =
        Table::new(["input", "bytes", "runs", "seconds", "cargo-fuzz: bytes", "seconds"]);
    for (subject, mebibytes) in subjects.iter().flat_map(|subject| [(subject, 1), (subject, 10)]) {
        let mut dice = Dice(mebibytes as u64);
        let mut start: Vec<u8> =
            dice.noise(mebibytes << 20).iter().map(|byte| byte % 0xf0).collect();
        let stride = start.len() / 10;
        for (part, byte) in start.chunks_exact_mut(stride).zip(0xf0..) {
            part[dice.below(stride)] = byte;
        }
        let ours = subject.tmin(Engine::Fuzzpath, &start)?;
        let theirs = subject.tmin(Engine::Libfuzzer, &start)?;
        let cells = [
            count(ours.input.len() as f64),
            count(ours.runs),
            significant(ours.seconds),
            count(theirs.input.len() as f64),
            significant(theirs.seconds),
        ];
        table.row(format!("{mebibytes} MiB"), cells);
    }
    Ok(table)
}

fn deaths(_: &Args, subjects: &[Subject]) -> Result<Table> {
    let mut table = Table::new(["target", "result", "same failure", "runs", "seconds"]);
    for subject in subjects {
        let start = [b"GO".to_vec(), Dice(1).noise(1024)].concat();
        let result = subject.tmin(Engine::Fuzzpath, &start)?;
        let cells = [
            result.input.escape_ascii().to_string(),
            if result.is_same_failure { "yes" } else { "no" }.into(),
            count(result.runs),
            significant(result.seconds),
        ];
        table.row(&subject.name, cells);
    }
    Ok(table)
}
