//! The `cold` subcommand.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::process::Group;
use crate::stats::Spread;
use crate::table::{self, Table};
use crate::{files, fuzzer};
use anyhow::{ensure, Result};
use std::fs;

const TARGET: &str = "fuzz_target_1";

const MANIFEST: &str = r#"[package]
name = "planted"
version = "0.1.0"
edition = "2021"
"#;

const LIBRARY: &str = r#"/// Reads a record of the form `#`, length, body, and trusts the length.
pub fn body(record: &[u8]) -> Option<&[u8]> {
    match record {
        [b'#', length, rest @ ..] => Some(&rest[..usize::from(*length)]),
        _ => None,
    }
}
"#;

const HARNESS: &str = "#![no_main]
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    std::hint::black_box(planted::body(data));
});
";

/// Seconds after which a step is taken to have hung.
const PATIENCE: f64 = 600.0;

#[derive(clap::Args)]
pub struct Args {
    /// Tools to time
    #[arg(long, value_delimiter = ',', default_value = "fuzzpath,libfuzzer")]
    engines: Vec<Engine>,
    /// New crates to time each tool on
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    trials: u32,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let supported = |engine: &Engine| matches!(engine, Engine::Fuzzpath | Engine::Libfuzzer);
    ensure!(args.engines.iter().all(supported), "`cold` times only fuzzpath and libfuzzer");
    let mut times = vec![Vec::new(); args.engines.len()];
    for _ in 0..args.trials {
        for (&engine, times) in args.engines.iter().zip(&mut times) {
            let [first, second] = measure(engine, builder)?;
            eprintln!("{engine}: {first:.2} s, then {second:.2} s");
            times.push([first, second]);
        }
    }
    let mut table =
        Table::new(["seconds", "`init` to the first failure", "a second `run` of one input"]);
    for (engine, times) in args.engines.iter().zip(times) {
        let spread = |step: usize| Spread::of(times.iter().map(|pair| pair[step]));
        table.row(engine, (0..2).flat_map(spread).map(|s| s.show(table::significant)));
    }
    println!("{table}");
    Ok(())
}

fn measure(engine: Engine, builder: &Builder) -> Result<[f64; 2]> {
    // Not in the work folder, which may lie inside a cargo workspace.
    let folder = tempfile::Builder::new().prefix("fuzzpath-cold-").tempdir()?;
    let root = folder.path().join("planted");
    files::refresh(&root.join("Cargo.toml"), MANIFEST.as_bytes())?;
    files::refresh(&root.join("src/lib.rs"), LIBRARY.as_bytes())?;
    let step = |args: &[&str]| -> Result<(f64, bool, Group)> {
        let mut command = builder.command(engine)?;
        command.args(args).env("FUZZPATH_CACHE_DIR", folder.path().join("cache"));
        command.env_remove("CARGO_TARGET_DIR").env("RUSTC_WRAPPER", "");
        let group = Group::start(&mut command, &root)?;
        let succeeded = group.wait(PATIENCE)?.is_some_and(|status| status.success());
        Ok((group.wall_time(), succeeded, group))
    };
    let (run, once): (&[&str], &[&str]) = match engine {
        Engine::Fuzzpath => (&["run", TARGET], &["--runs", "1"]),
        _ => (&["run", TARGET, "-s", "none"], &["--", "-runs=1"]),
    };

    let (init, succeeded, group) = step(&["init"])?;
    ensure!(succeeded, "{engine}'s `init` failed:\n{}", group.log_tail());
    fs::write(root.join(format!("fuzz/fuzz_targets/{TARGET}.rs")), HARNESS)?;

    let (search, _, group) = step(run)?;
    let artifacts = root.join("fuzz/artifacts").join(TARGET);
    let found = artifacts.exists() && !fuzzer::artifacts(&artifacts)?.is_empty();
    ensure!(found, "{engine} saved no failure:\n{}", group.log_tail());

    // Or a tool that replays known failures first would stop at this one.
    fs::remove_dir_all(artifacts)?;
    let (again, succeeded, group) = step(&[run, once].concat())?;
    ensure!(succeeded, "{engine}'s second `run` failed:\n{}", group.log_tail());
    Ok([init + search, again])
}
