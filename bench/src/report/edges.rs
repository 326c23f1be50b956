//! The tables of a race for edges.

use crate::engine::Engine;
use crate::results::{Ratios, Results, Series};
use crate::stats::Spread;
use crate::suite::SuiteTarget;
use crate::table::{self, Table};

/// Prints each engine's edges, and then how soon fuzzpath has as many as the best peer ends with.
pub fn print(results: &Results, targets: &[&SuiteTarget]) {
    let end = super::all(results, targets).map(Series::limit).fold(0.0, f64::max);
    print_edges(results, targets, end);
    print_catching_up(results, targets, end);
}

fn print_edges(results: &Results, targets: &[&SuiteTarget], end: f64) {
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
    for target in targets {
        let mut cells = Vec::new();
        for &(engine, time) in &columns {
            let series = results.get(target, engine);
            let edges = series.and_then(|series| series.edges_at(time));
            let mut cell = table::or_blank(edges.map(|edges| edges.show(table::count)));
            if time == end && series.is_some_and(Series::met_failures) {
                cell += " †";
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
    if super::all(results, targets).any(Series::met_failures) {
        println!("† The engine met a failure in at least one trial, and went on.\n");
    }
}

fn print_catching_up(results: &Results, targets: &[&SuiteTarget], end: f64) {
    let goal = format!("best peer's edges at {end} s");
    let mut table = Table::new(["", &goal, "fuzzpath has them by", "peers ahead at the end"]);
    let show = |time: f64| match time.is_finite() {
        true => format!("{} s", (time * 100.0).round() / 100.0),
        false => format!("not in {end} s"),
    };
    let (mut times, mut behind) = (Vec::new(), 0);
    for target in targets {
        let ours = results.get(target, Engine::Fuzzpath);
        let Some((ours, goal)) = ours.zip(results.best_peer_edges(target)) else {
            continue;
        };
        let time = ours.time_to_reach(goal).unwrap_or(f64::INFINITY);
        let ahead: Vec<String> =
            results.peers_ahead(target).iter().map(Engine::to_string).collect();
        times.push(time);
        behind += usize::from(!ahead.is_empty());
        table.row(&target.name, [table::count(goal), show(time), ahead.join(", ")]);
    }
    if let Some(spread) = Spread::of(times.iter().copied()) {
        table.row("median", [show(spread.median), String::new()]);
        println!("{table}");
        println!("A time is that of the first snapshot with enough edges in the median trial.");
        println!("fuzzpath ends behind a peer on {behind} of {} targets.\n", times.len());
    }
}
