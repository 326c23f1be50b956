//! The tables of a race.

use crate::engine::Engine;
use crate::results::{Ratios, Results, Series};
use crate::stats::Spread;
use crate::suite::{Suite, SuiteTarget};
use crate::table::{self, Table};
use crate::{chart, files};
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
        println!("### {suite}\n");
        println!("Medians, with ranges. Trials: {}.\n", trials.show(table::count));
        if suite.counts_edges() {
            print_edges(&results, &targets);
        } else {
            print_times(&results, &targets);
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

fn print_edges(results: &Results, targets: &[&SuiteTarget]) {
    let end = all(results, targets).map(Series::limit).fold(0.0, f64::max);
    let times = [end / 10.0, end];
    let mut columns: Vec<(Engine, f64)> = Vec::new();
    for engine in results.engines(targets) {
        let times = if engine == Engine::Fuzzpath { &times[..] } else { &times[1..] };
        columns.extend(times.iter().map(|&time| (engine, time)));
    }
    let mut header = vec!["edges".to_string()];
    header.extend(columns.iter().map(|(engine, time)| format!("{engine} {time} s")));
    header.extend(times.map(|time| format!("{time} s over best peer")));

    let mut table = Table::new(header);
    let mut ratios = times.map(|time| (time, Ratios::default()));
    let mut notes = Vec::new();
    for target in targets {
        let mut cells = Vec::new();
        for &(engine, time) in &columns {
            let series = results.get(target, engine);
            let edges = series.and_then(|series| series.edges_at(time));
            let mut cell = table::or_blank(edges.map(|edges| edges.show(table::count)));
            if let Some(note) = series.and_then(Series::early_failures).filter(|_| time == end) {
                cell += " †";
                notes.push(format!("† On {}, {engine} {note}.\n", target.name));
            }
            cells.push(cell);
        }
        let ours = results.get(target, Engine::Fuzzpath);
        for (time, ratios) in &mut ratios {
            let edges = ours.and_then(|series| Some(series.edges_at(*time)?.median));
            cells.push(ratios.add(target, edges, results.best_peer_edges(target)));
        }
        table.row(&target.name, cells);
    }
    table.row("geometric mean", ratios.iter().map(|(_, ratios)| ratios.mean()));
    table.row("lowest", ratios.iter().map(|(_, ratios)| ratios.lowest()));
    println!("{table}");
    notes.iter().for_each(|note| println!("{note}"));
}

fn print_times(results: &Results, targets: &[&SuiteTarget]) {
    let engines = results.engines(targets);
    let mut header = vec!["seconds to failure".to_string()];
    header.extend(engines.iter().map(Engine::to_string));
    header.push("times sooner than best peer".into());

    let mut table = Table::new(header);
    let mut ratios = Ratios::default();
    for target in targets {
        let cell = |&engine| table::or_blank(results.get(target, engine).map(Series::time_cell));
        let ours = results.get(target, Engine::Fuzzpath).map(Series::time_score);
        let ratio = ratios.add(target, results.best_peer_time(target), ours);
        table.row(&target.name, engines.iter().map(cell).chain([ratio]));
    }
    let solved = |&engine| {
        let tried: Vec<&Series> = targets.iter().filter_map(|t| results.get(t, engine)).collect();
        format!("{} of {}", tried.iter().filter(|series| series.solved()).count(), tried.len())
    };
    table.row("found by the median", engines.iter().map(solved).chain([String::new()]));
    table.row("geometric mean", [ratios.mean()]);
    println!("{table}");
    println!("In a ratio, a miss counts as the time limit and anything under 0.05 s as 0.05 s.\n");
}
