//! The `since` subcommand.

mod change;
mod checkout;
mod trial;

use crate::builder::Builder;
use crate::lanes;
use crate::stats::{self, Spread};
use crate::table::{self, Table};
use anyhow::{ensure, Result};
use change::Change;
use checkout::Checkout;
use trial::{Outcome, Side, Trial};

/// Each side without `--since`, and the side that it is compared with.
const PAIRS: [(Side, Side); 2] = [(Side::All, Side::Since), (Side::Alone, Side::Aimed)];

#[derive(clap::Args)]
pub struct Args {
    /// The seconds that each command is given
    #[arg(long, default_value_t = 120.0, value_parser = crate::seconds)]
    time: f64,
    /// How often each side runs on each change
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
    /// Only these changes or crates, separated by commas
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    only: Vec<String>,
    /// The commands to time, separated by commas
    #[arg(long, value_delimiter = ',', default_value = "all,since,alone,aimed")]
    sides: Vec<Side>,
    /// How many changes are tried at once, each on a core of its own
    #[arg(long, default_value_t = 2)]
    lanes: usize,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let mut changes = change::all()?;
    for name in &args.only {
        ensure!(changes.iter().any(|it| it.answers_to(name)), "no change or crate is `{name}`");
    }
    changes.retain(|it| args.only.is_empty() || args.only.iter().any(|name| it.answers_to(name)));

    let checkouts = changes.iter().map(|change| Checkout::with_change(builder, change));
    let jobs = Vec::from_iter(changes.iter().zip(checkouts.collect::<Result<Vec<_>>>()?));
    // The trials of a change share its checkout, so they share a lane too.
    let outcomes =
        lanes::run(args.lanes, &jobs, |(change, checkout)| trials(args, change, checkout))?;
    for (plain, since) in PAIRS {
        if args.sides.contains(&plain) || args.sides.contains(&since) {
            println!("{}", compare(&changes, &outcomes, [plain, since])?);
        }
    }
    println!("Seconds to the planted fault. A miss counts as {} s.", args.time);
    Ok(())
}

fn trials(args: &Args, change: &Change, checkout: &Checkout) -> Result<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for seed in 1..=args.trials {
        for &side in &args.sides {
            let awaits_verdict = side == Side::Since && seed == 1;
            let trial = Trial { change, checkout, side, seed, time: args.time, awaits_verdict };
            let outcome = trial.run()?;
            eprintln!("{}, {}, seed {seed}: {}", change.name, side.label(), times(&[&outcome]));
            outcomes.push(outcome);
        }
    }
    Ok(outcomes)
}

fn compare(changes: &[Change], outcomes: &[Vec<Outcome>], sides: [Side; 2]) -> Result<Table> {
    let [plain, since] = sides.map(Side::label);
    let mut table = Table::new(["change", "target", plain, since, "`is_new`", "ratio"]);
    let mut ratios = Vec::new();
    for (change, outcomes) in changes.iter().zip(outcomes) {
        let [plain, since] =
            sides.map(|side| Vec::from_iter(outcomes.iter().filter(|it| it.side == side)));
        let ratio = spread(&plain).zip(spread(&since)).map(|(a, b)| a.median / b.median);
        ratios.extend(ratio);
        let targets = change.subject.fuzz_package().target_names()?;
        let place = 1 + targets.iter().take_while(|&it| *it != change.target).count();
        let is_new = since.iter().filter_map(|it| it.is_new).min();
        table.row(
            &change.name,
            [
                format!("{}, {place} of {}", change.target, targets.len()),
                times(&plain),
                times(&since),
                table::or_blank(is_new.map(|it| it.to_string())),
                table::or_blank(ratio.map(table::ratio)),
            ],
        );
    }
    table.row("geometric mean", [table::or_blank(stats::geometric_mean(ratios).map(table::ratio))]);
    Ok(table)
}

fn spread(outcomes: &[&Outcome]) -> Option<Spread> {
    Spread::of(outcomes.iter().map(|it| it.seconds))
}

fn times(outcomes: &[&Outcome]) -> String {
    let cell = table::or_blank(spread(outcomes).map(|it| it.show(table::significant)));
    match outcomes.iter().filter(|it| it.is_miss).count() {
        0 => cell,
        misses => format!("{cell}, {misses} missed"),
    }
}
