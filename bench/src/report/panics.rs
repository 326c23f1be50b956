//! The table of a race for distinct panics.

use crate::engine::Engine;
use crate::results::{Results, Series};
use crate::suite::SuiteTarget;
use crate::table::{self, Table};
use std::collections::BTreeSet;

/// Prints each engine's counts and total, and the places that only peers found.
pub fn print(results: &Results, targets: &[&SuiteTarget]) {
    let end = super::all(results, targets).map(Series::limit).fold(0.0, f64::max);
    let engines = results.engines(targets);
    let mut header = vec![format!("distinct panics in {end} s")];
    header.extend(engines.iter().map(Engine::to_string));

    let mut table = Table::new(header);
    for target in targets {
        let count = |&engine| Some(results.get(target, engine)?.panics().show(table::exact));
        table.row(&target.name, engines.iter().map(count).map(table::or_blank));
    }
    let total = |&engine: &Engine| results.total_panics(targets, engine);
    table.row("total", engines.iter().map(|e| table::or_blank(total(e).map(table::exact))));
    println!("{table}");

    let to_beat = results.panics_to_beat(targets).filter(|(_, theirs)| *theirs > 0.0);
    if let Some((ours, (peer, theirs))) = total(&Engine::Fuzzpath).zip(to_beat) {
        let ratio = table::ratio(ours / theirs);
        println!("fuzzpath's total over the better of libFuzzer and AFL++ ({peer}): {ratio}.\n");
    }
    let missed: Vec<&str> = targets.iter().flat_map(|target| missed(results, target)).collect();
    if !missed.is_empty() {
        println!("Places that a peer found in some trial, and fuzzpath in none:\n");
        missed.iter().for_each(|place| println!("- `{place}`"));
        println!();
    }
}

fn missed<'a>(results: &'a Results, target: &'a SuiteTarget) -> BTreeSet<&'a str> {
    let Some(ours) = results.get(target, Engine::Fuzzpath) else {
        return BTreeSet::new();
    };
    let anyones: BTreeSet<&str> = results.on(target).flat_map(|(_, s)| s.places()).collect();
    &anyones - &ours.places()
}
