//! The `cmin` subcommand.

use crate::builder::Builder;
use crate::engine::{last_number, Engine};
use crate::process::Group;
use crate::stats::Spread;
use crate::suite::{self, Suite, SuiteTarget};
use crate::table::{self, Table};
use crate::{files, fuzzer};
use anyhow::{ensure, Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Hash maps make some edges come and go, so each corpus is replayed this often.
const REPLAYS: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these targets of the suites `reach` and `added`
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// Seconds for each engine to grow its part of a corpus
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let targets = suite::select(&[Suite::Reach, Suite::Added], &args.targets)?;
    let (ours, peers) = (builder.binaries(Engine::Fuzzpath, &targets)?, builder.judges(&targets)?);
    let mut table = Table::new([
        "",
        "files",
        "`cmin` keeps",
        "`cargo fuzz cmin` keeps",
        "a second `cmin` removes",
        "our edges before",
        "after",
        "libFuzzer's steady edges",
        "lost by `cmin`",
        "lost by `cargo fuzz cmin`",
    ]);
    for target in &targets {
        eprintln!("minimizing a corpus of {target}");
        table.row(&target.name, measure(args, builder, target, &ours[target], &peers[target])?);
    }
    println!("{table}");
    Ok(())
}

fn measure(
    args: &Args,
    builder: &Builder,
    target: &SuiteTarget,
    our_binary: &Path,
    peer_binary: &Path,
) -> Result<Vec<String>> {
    let scratch = builder.scratch()?;
    let finish = |command: &mut Command| -> Result<String> {
        let folder = builder.scratch()?;
        let group = Group::start(command, folder.path())?;
        let is_done = group.wait(f64::INFINITY)?.is_some_and(|status| status.success());
        ensure!(is_done, "{command:?} failed:\n{}", group.log_tail());
        group.log()
    };
    let [whole, second, ours, theirs] =
        ["whole", "second", "ours", "theirs"].map(|name| scratch.path().join(name));
    let time = format!("-max_total_time={}", args.seconds);
    for (binary, corpus) in [(our_binary, &whole), (peer_binary, &second)] {
        fs::create_dir(corpus)?;
        finish(Command::new(binary).arg(corpus).args(["-seed=1", &time, fuzzer::TIMEOUT]))?;
    }
    for file in files::list(&second)? {
        fs::rename(&file, whole.join(file.strip_prefix(&second)?))?;
    }

    // This is the command that `cargo fuzz cmin -s none` runs, before it swaps the folders.
    fs::create_dir(&theirs)?;
    finish(Command::new(peer_binary).arg("-merge=1").args([&theirs, &whole]))?;

    files::snapshot(&whole, &ours)?;
    let count = |corpus: &Path| files::list(corpus).map(|files| files.len());
    let cmin = || {
        let mut command = builder.command(Engine::Fuzzpath)?;
        command.args(["cmin", &target.name]).arg(&ours);
        command.arg("--fuzz-dir").arg(builder.copy_of(&target.suite.to_string()));
        command.arg("--target-dir").arg(builder.target_dir(Engine::Fuzzpath));
        finish(&mut command).and_then(|_| count(&ours))
    };
    let our_edges = |corpus: &Path| -> Result<String> {
        let mut counts = Vec::new();
        for seed in 1..=REPLAYS {
            let flags = ["-runs=0".to_owned(), format!("-seed={seed}")];
            let log = finish(Command::new(our_binary).args(flags).arg(corpus))?;
            counts.push(last_number(&log, "cov:").context("the binary printed no `cov:`")? as f64);
        }
        Ok(table::or_blank(Spread::of(counts).map(|spread| spread.show(table::count))))
    };
    // A merge's control file lists the edges themselves, where a log has only their number.
    let peer_edges = |corpus: &Path| -> Result<BTreeMap<String, usize>> {
        let mut replays = BTreeMap::new();
        for _ in 0..REPLAYS {
            let (folder, out) = (builder.scratch()?, builder.scratch()?);
            let control = folder.path().join("control");
            let flags =
                ["-merge=1".to_owned(), format!("-merge_control_file={}", control.display())];
            finish(Command::new(peer_binary).args(flags).args([out.path(), corpus]))?;
            for line in fs::read_to_string(control)?.lines().filter(|it| it.starts_with("COV ")) {
                for edge in line.split(' ').skip(2) {
                    *replays.entry(edge.to_owned()).or_default() += 1;
                }
            }
        }
        Ok(replays)
    };
    let kept = cmin()?;
    let mut steady = peer_edges(&whole)?;
    steady.retain(|_, replays| *replays == REPLAYS);
    let lost = |corpus: &Path| {
        let left = peer_edges(corpus)?;
        anyhow::Ok(steady.keys().filter(|edge| !left.contains_key(*edge)).count())
    };
    let shown = |number: usize| table::count(number as f64);
    let edges = [our_edges(&whole)?, our_edges(&ours)?];
    let losses = [steady.len(), lost(&ours)?, lost(&theirs)?].map(shown);
    let counts = [count(&whole)?, kept, count(&theirs)?, kept - cmin()?].map(shown);
    Ok(counts.into_iter().chain(edges).chain(losses).collect())
}
