//! The table of a race to the first failure.

use crate::engine::Engine;
use crate::results::{Ratios, Results, Series};
use crate::suite::SuiteTarget;
use crate::table::{self, Table};

/// Prints each engine's time, and how much sooner fuzzpath is than the best peer.
pub fn print(results: &Results, targets: &[&SuiteTarget]) {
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
