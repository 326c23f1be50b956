//! The tables of a race.

mod edges;
mod panics;
mod times;

use crate::results::{Results, Series};
use crate::stats::Spread;
use crate::suite::{Score, Suite, SuiteTarget};
use crate::{chart, files, table};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A JSON-lines file written by `race`
    pub results: PathBuf,
    /// Where to draw edges over time [default: beside the results file]
    #[arg(long, value_name = "FILE")]
    pub svg: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let results = Results::load(&args.results)?;
    for suite in Suite::ALL {
        let targets = results.targets(suite);
        let Some(trials) = Spread::of(all(&results, &targets).map(|s| s.records().len() as f64))
        else {
            continue;
        };
        let from_samples = results.records().any(|record| record.from_samples);
        println!("### {suite}{}\n", if from_samples { ", from samples" } else { "" });
        println!("Medians, with ranges. Trials: {}.\n", trials.show(table::count));
        match suite.score() {
            Score::Edges => edges::print(&results, &targets),
            Score::Panics => panics::print(&results, &targets),
            Score::Time => times::print(&results, &targets),
        }
    }
    if let Some(svg) = chart::draw(&results) {
        let path = args.svg.clone().unwrap_or(args.results.with_extension("svg"));
        files::refresh(&path, svg.as_bytes())?;
        eprintln!("edges over time are in {}", path.display());
    }
    Ok(())
}

fn all<'a>(results: &'a Results, targets: &'a [&SuiteTarget]) -> impl Iterator<Item = &'a Series> {
    targets.iter().flat_map(|target| results.on(target)).map(|(_, series)| series)
}
