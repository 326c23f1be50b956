//! The `ablate` subcommand.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::results::{Ratios, Results, Series};
use crate::suite::{Score, Selection, Suite, SuiteTarget};
use crate::table::{self, Table};
use crate::trial::Trial;
use crate::{lanes, seconds};
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Add a variant that passes -without=NAME
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
    /// Add a variant that passes these flags, as in --variant='-x=1 -y=2'
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    variant: Vec<String>,
    /// Pass a flag to every run, as in --flag=-x=1
    #[arg(long, allow_hyphen_values = true)]
    flag: Vec<String>,
    /// Seconds of each trial for edges or panics
    #[arg(long, default_value_t = 3.0, value_parser = seconds)]
    duration: f64,
    /// Seconds allowed for each of the faults and puzzles
    #[arg(long, default_value_t = 15.0, value_parser = seconds)]
    limit: f64,
    /// Compare the defaults with the best peer's medians in a race's results file
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Count the CPU time of fuzzpath's processes, not wall time, for a busy machine
    #[arg(long)]
    cpu_time: bool,
    /// Print each trial as it ends, and every variant's figures for every target
    #[arg(long, short)]
    verbose: bool,
}

struct Variant {
    name: String,
    flags: Vec<String>,
}

impl Args {
    /// The defaults come first.
    fn variants(&self) -> Vec<Variant> {
        let variant = |name: String, flags: &str| {
            let own = flags.split_whitespace().map(String::from);
            let flags = self.flag.iter().cloned().chain(own).collect();
            Variant { name, flags }
        };
        let mut variants = vec![variant("default".into(), "")];
        for name in &self.without {
            variants.push(variant(format!("without {name}"), &format!("-without={name}")));
        }
        variants.extend(self.variant.iter().map(|flags| variant(flags.clone(), flags)));
        variants
    }
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let peers = args.against.as_deref().map(Results::load).transpose()?;
    let targets = args.selection.targets()?;
    let judges = builder.judges(&targets)?;
    let binaries = builder.binaries(Engine::Fuzzpath, &targets)?;
    let variants = args.variants();

    let mut jobs = Vec::new();
    for seed in args.selection.seeds() {
        for target in &targets {
            jobs.extend((0..variants.len()).map(|index| (index, target, seed)));
        }
    }
    eprintln!("running {} trials", jobs.len());
    let records = lanes::run(args.selection.lanes, &jobs, |&(index, target, seed)| {
        let limit = if target.suite.score() == Score::Time { args.limit } else { args.duration };
        let trial = Trial {
            engine: Engine::Fuzzpath,
            target,
            binary: &binaries[target],
            build: "",
            judge: judges.get(target).map(PathBuf::as_path),
            samples: &args.selection.samples(target),
            flags: &variants[index].flags,
            seed,
            stops: vec![limit],
            cpu_time: args.cpu_time,
        };
        let record = trial.run(builder)?;
        if args.verbose {
            eprintln!("{}: {record}", variants[index].name);
        }
        Ok((index, record))
    })?;
    let mut outcomes: Vec<Results> = variants.iter().map(|_| Results::default()).collect();
    for (index, record) in records {
        outcomes[index].add(record);
    }

    let detailed = if args.verbose { variants.len() } else { 1 };
    for (variant, results) in variants.iter().zip(&outcomes).take(detailed) {
        println!("### {}\n", variant.name);
        for suite in Suite::ALL {
            match suite.score() {
                Score::Panics => print_panics(suite, results, peers.as_ref()),
                Score::Edges | Score::Time => print_suite(suite, results, peers.as_ref()),
            }
        }
    }
    if variants.len() > 1 {
        print_costs(&targets, &variants, &outcomes);
    }
    Ok(())
}

fn ours<'a>(results: &'a Results, target: &SuiteTarget) -> &'a Series {
    results.get(target, Engine::Fuzzpath).expect("every variant ran on every target")
}

fn print_suite(suite: Suite, results: &Results, peers: Option<&Results>) {
    let (own, compared): (&[&str], _) = if suite.score() == Score::Edges {
        (&["edges", "runs per second"], ["best peer", "over best peer"])
    } else {
        (&["seconds to failure"], ["best peer", "times sooner"])
    };
    let name = suite.to_string();
    let compared = peers.iter().flat_map(|_| &compared);
    let mut table = Table::new([name.as_str()].iter().chain(own).chain(compared).copied());
    let mut ratios = Ratios::default();
    let targets = results.targets(suite);
    for target in &targets {
        let series = ours(results, target);
        let mut cells = Vec::new();
        if let Some(edges) = series.final_edges() {
            cells.push(edges.show(table::count));
            cells.push(speed_cell(series));
            if let Some(best) = peers.map(|peers| peers.best_peer_edges(target)) {
                cells.push(table::or_blank(best.map(table::count)));
                cells.push(ratios.add(target, Some(edges.median), best));
            }
        } else {
            cells.push(series.time_cell());
            if let Some(best) = peers.map(|peers| peers.best_peer_time(target)) {
                cells.push(table::or_blank(best.map(table::significant)));
                cells.push(ratios.add(target, best, Some(series.time_score())));
            }
        }
        table.row(&target.name, cells);
    }
    if peers.is_some() {
        table.row("geometric mean", [ratios.mean()]);
        table.row("lowest", [ratios.lowest()]);
    }
    if !targets.is_empty() {
        println!("{table}");
    }
}

fn speed_cell(series: &Series) -> String {
    table::or_blank(series.speed().map(|speed| table::count(speed.median)))
}

fn print_panics(suite: Suite, results: &Results, peers: Option<&Results>) {
    let targets = results.targets(suite);
    if targets.is_empty() {
        return;
    }
    let rival = peers.and_then(|peers| Some((peers, peers.panics_to_beat(&targets)?)));
    let mut header = vec![suite.to_string(), "runs per second".into(), "distinct panics".into()];
    header.extend(rival.map(|(_, (peer, _))| peer.to_string()));
    let mut table = Table::new(header);
    for target in &targets {
        let series = ours(results, target);
        let theirs = rival.and_then(|(peers, (peer, _))| peers.get(target, peer));
        let panics = [series].into_iter().chain(theirs).map(|s| s.panics().show(table::exact));
        table.row(&target.name, [speed_cell(series)].into_iter().chain(panics));
    }
    let totals = [results.total_panics(&targets, Engine::Fuzzpath), rival.map(|(_, (_, n))| n)];
    table.row("total", totals.into_iter().flatten().map(table::exact));
    println!("{table}");
}

fn print_costs(targets: &[SuiteTarget], variants: &[Variant], outcomes: &[Results]) {
    let mut table = Table::new([
        "over the default",
        "edges",
        "worst target",
        "panics",
        "time to faults",
        "time to puzzles",
        "trials missed",
    ]);
    let panics = |results: &Results| {
        let deep = results.targets(Suite::Deep);
        results.total_panics(&deep, Engine::Fuzzpath).filter(|_| !deep.is_empty())
    };
    for (Variant { name, .. }, results) in variants.iter().zip(outcomes) {
        let [mut edges, mut faults, mut puzzles]: [Ratios; 3] = Default::default();
        let mut missed = Vec::new();
        for target in targets {
            let (varied, default) = (ours(results, target), ours(&outcomes[0], target));
            let times = match target.suite {
                Suite::Faults => &mut faults,
                Suite::Puzzles => &mut puzzles,
                Suite::Deep => continue,
                Suite::Reach | Suite::Added => {
                    let median = |series: &Series| Some(series.final_edges()?.median);
                    edges.add(target, median(varied), median(default));
                    continue;
                }
            };
            times.add(target, Some(varied.time_score()), Some(default.time_score()));
            if varied.misses() > 0 {
                missed.push(format!(
                    "{} {}/{}",
                    target.name,
                    varied.misses(),
                    varied.records().len()
                ));
            }
        }
        let totals = panics(results).zip(panics(&outcomes[0]).filter(|&total| total > 0.0));
        let panics =
            totals.map(|(total, default)| format!("{} ({total})", table::ratio(total / default)));
        table.row(
            name,
            [
                edges.mean(),
                edges.lowest(),
                table::or_blank(panics),
                faults.mean(),
                puzzles.mean(),
                missed.join(", "),
            ],
        );
    }
    println!("### Variants\n\nGeometric means of the ratios of medians.");
    println!("For panics, the ratio of the totals, and then the total.\n\n{table}");
}
