//! The time from a whole command's start to a memory error.

use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::files;
use crate::process::Group;
use crate::stats::{geometric_mean, Spread};
use crate::suite::Project;
use crate::table::{self, Table};
use anyhow::Result;
use std::fs;
use std::path::Path;

#[derive(clap::Args)]
pub struct Args {
    /// The project, from the repository's root: also bench/unsound
    #[arg(long, default_value = "tests/suites/memory")]
    project: String,
    /// Run only these targets
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// What is built when a command starts
    #[arg(long, default_value = "built")]
    start: Start,
    #[arg(long, default_value_t = 5)]
    trials: u32,
    /// The seconds that a search is allowed, which a miss counts as
    #[arg(long, default_value_t = 90)]
    limit: u32,
    /// Also run fuzzpath with each of these flags of its binary
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    variants: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Start {
    /// Nothing, not even fuzzpath's runtime
    Cold,
    /// All but the target's own source
    Edited,
    Built,
}

/// A tool, and a flag for its binary.
type Entrant<'a> = (Engine, Option<&'a String>);

pub fn measure(args: &Args, builder: &Builder) -> Result<Table> {
    let project = Project {
        name: args.project.replace('/', "-"),
        source: files::repository().join(&args.project),
    };
    let copy = builder.copy_of(&project.name);
    builder::mirror(&project, &copy)?;
    let variants = args.variants.iter().map(|flag| (Engine::Fuzzpath, Some(flag)));
    let entrants = Vec::from_iter(
        [(Engine::Asan, None), (Engine::Fuzzpath, None)].into_iter().chain(variants),
    );
    let names = entrants.iter().map(|(engine, flag)| flag.cloned().unwrap_or(engine.to_string()));
    let mut table = Table::new(["seconds".to_owned()].into_iter().chain(names));
    let mut medians = vec![Vec::new(); entrants.len()];
    for target in project
        .target_names()?
        .iter()
        .filter(|it| args.targets.is_empty() || args.targets.contains(it))
    {
        let mut times = vec![Vec::new(); entrants.len()];
        for &entrant in entrants.iter().take(2).filter(|_| args.start != Start::Cold) {
            trial(args, builder, (&copy, target), entrant, None)?;
        }
        for seed in 1..=args.trials {
            for (&entrant, times) in entrants.iter().zip(&mut times) {
                times.push(trial(args, builder, (&copy, target), entrant, Some(seed))?);
            }
        }
        let cell = |(times, medians): (&Vec<Option<f64>>, &mut Vec<f64>)| {
            let spread = Spread::of(times.iter().map(|it| it.unwrap_or(args.limit.into())))?;
            medians.push(spread.median);
            let misses = times.iter().filter(|it| it.is_none()).count();
            Some(
                spread.show(table::significant)
                    + &if misses > 0 { format!(", {misses} missed") } else { String::new() },
            )
        };
        let cells = Vec::from_iter(times.iter().zip(&mut medians).filter_map(cell));
        eprintln!("{target}: {}", cells.join("; "));
        table.row(target, cells);
    }
    table.row(
        "median",
        medians.iter().filter_map(|it| Some(table::significant(Spread::of(it.clone())?.median))),
    );
    table.row(
        "geometric mean",
        medians.into_iter().filter_map(geometric_mean).map(table::significant),
    );
    Ok(table)
}

/// The seconds until the command has ended with a sanitizer's report. With no seed, it only builds.
fn trial(
    args: &Args,
    builder: &Builder,
    (copy, target): (&Path, &str),
    (engine, flag): Entrant,
    seed: Option<u32>,
) -> Result<Option<f64>> {
    let scratch = builder.scratch()?;
    let _ =
        ["artifacts", "corpus"].map(|folder| fs::remove_dir_all(copy.join(folder).join(target)));
    let mut command = builder.command(engine)?;
    command.args(["run", target, "--fuzz-dir"]).arg(copy).env("RUSTC_WRAPPER", "");
    let mut builds = builder.work.join("build/memory").join(engine.key());
    match args.start {
        Start::Cold => {
            builds = scratch.path().join("target");
            command.env("FUZZPATH_CACHE_DIR", scratch.path().join("cache"));
        }
        Start::Edited => {
            let source = fs::File::open(copy.join(format!("fuzz_targets/{target}.rs")))?;
            source.set_modified(std::time::SystemTime::now())?
        }
        Start::Built => {}
    }
    match engine {
        Engine::Fuzzpath => command.arg("--no-minimize"),
        _ => command.env("RUSTC_BOOTSTRAP", "1"),
    };
    let limit = seed.map_or(1, |_| args.limit);
    command.env("CARGO_TARGET_DIR", builds).arg("--").args(flag);
    command.args([format!("-seed={}", seed.unwrap_or(1)), format!("-max_total_time={limit}")]);

    let group = Group::start(&mut command, copy)?;
    group.wait(f64::INFINITY)?;
    let seconds = group.wall_time();
    Ok(group.log()?.contains("AddressSanitizer: ").then_some(seconds))
}
