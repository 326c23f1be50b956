//! The `cmin` subcommand.

use crate::builder::Builder;
use crate::engine::{last_number, Engine};
use crate::process::Group;
use crate::suite::{self, Suite, Target};
use crate::table::{self, Table};
use crate::{files, judge, trial};
use anyhow::{ensure, Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;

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
        "our edges",
        "lost by `cmin`",
        "libFuzzer's edges",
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
    target: &Target,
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
        finish(Command::new(binary).arg(corpus).args(["-seed=1", &time, trial::TIMEOUT]))?;
    }
    for file in files::list(&second)? {
        fs::rename(&file, whole.join(file.strip_prefix(&second)?))?;
    }

    // This is the command that `cargo fuzz cmin -s none` runs, before it swaps the folders.
    fs::create_dir(&theirs)?;
    finish(Command::new(peer_binary).arg("-merge=1").args([&theirs, &whole]))?;

    files::snapshot(&whole, &ours)?;
    let count = |corpus: &Path| files::list(corpus).map(|files| files.len() as u64);
    let cmin = || {
        let mut command = builder.command(Engine::Fuzzpath)?;
        command.args(["cmin", &target.name]).arg(&ours);
        command.arg("--fuzz-dir").arg(builder.work.join("suites").join(target.suite.to_string()));
        command.arg("--target-dir").arg(builder.work.join("build").join(Engine::Fuzzpath.key()));
        finish(&mut command).and_then(|_| count(&ours))
    };
    let our_edges = |corpus: &Path| {
        let log = finish(Command::new(our_binary).args(["-runs=0", "-seed=1"]).arg(corpus))?;
        last_number(&log, "cov:").context("the binary printed no `cov:`")
    };
    let peer_edges = |corpus: &Path| judge::edges(peer_binary, corpus);
    let lost = |before: u64, after: u64| (before as i64 - after as i64).to_string();
    let whole_number = |number: u64| table::count(number as f64);

    let kept = cmin()?;
    let (by_us, by_peer) = (our_edges(&whole)?, peer_edges(&whole)?);
    let edges = [
        whole_number(by_us),
        lost(by_us, our_edges(&ours)?),
        whole_number(by_peer),
        lost(by_peer, peer_edges(&ours)?),
        lost(by_peer, peer_edges(&theirs)?),
    ];
    let counts = [count(&whole)?, kept, count(&theirs)?, kept - cmin()?];
    Ok(counts.map(whole_number).into_iter().chain(edges).collect())
}
