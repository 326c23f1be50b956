//! Whether a seed gives the same corpus under both tools.
//!
//! A search depends on where the target's code and allocations lie, and both move with any change to
//! the runtime. So for this the targets are linked at fixed addresses, and with
//! `bench/steady-libc`.

use super::Args;
use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::process::Group;
use crate::suite::{self, Suite};
use crate::table::{self, Table};
use crate::{files, fuzzer};
use anyhow::{ensure, Result};
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// Puts the runtime's code after all other, so that its size moves none.
const SCRIPT: &str =
    "SECTIONS { .text.runtime : { *:fuzzpath_runtime*(.text .text.*) } } INSERT AFTER .text;\n";
const PATIENCE: f64 = 600.0;

pub fn run(args: &Args, builders: &[Builder; 2]) -> Result<Table> {
    let flags = pinning_flags(&builders[0])?;
    let targets = suite::select(&[Suite::Reach], &[])?;
    let [ours, theirs] =
        builders.each_ref().map(|builder| builder.with_rustflags("pinned", &flags));
    let binaries =
        [ours.binaries(Engine::Fuzzpath, &targets)?, theirs.binaries(Engine::Fuzzpath, &targets)?];

    let mut table = Table::new(["target", "files", "same corpus"]);
    for target in &targets {
        eprintln!("comparing {target}");
        let (mut files, mut same) = (0, 0);
        for seed in 1..=args.trials {
            let corpus = grow(&binaries[0][target], seed, args.runs, &ours)?;
            files += corpus.len();
            same += u32::from(corpus == grow(&binaries[1][target], seed, args.runs, &theirs)?);
        }
        table.row(&target.name, [table::count(files as f64), format!("{same} of {}", args.trials)]);
    }
    Ok(table)
}

fn pinning_flags(builder: &Builder) -> Result<Vec<String>> {
    let source = files::repository().join("bench/steady-libc/lib.rs");
    // Cargo links anew only if a flag changes.
    let object =
        builder.work.join(format!("steady-libc-{}.o", files::digest(files::read(&source)?)));
    let script = builder.work.join("runtime-last.ld");
    files::refresh(&script, SCRIPT.as_bytes())?;
    let mut rustc = Command::new("rustc");
    rustc.args(["--crate-type=lib", "--edition=2021", "--emit=obj", "-O", "-Cpanic=abort", "-o"]);
    builder::output(rustc.arg(&object).arg(source))?;
    let arguments = [
        "-Wl,--section-start=.text=0x400000".to_owned(),
        format!("-Wl,-T,{}", script.display()),
        // Which parts of `std` are needed depends on the runtime.
        "-Wl,--no-gc-sections".to_owned(),
        "-Wl,--wrap=LLVMFuzzerTestOneInput".to_owned(),
        object.display().to_string(),
    ];
    let mut flags = Vec::from(arguments.map(|argument| format!("-Clink-arg={argument}")));
    // Optimized code compares values before it knows that they are set, and so sees old addresses.
    flags.push("-Copt-level=0".to_owned());
    Ok(flags)
}

/// The inputs that a search saves.
fn grow(binary: &Path, seed: u32, runs: u64, builder: &Builder) -> Result<BTreeSet<Vec<u8>>> {
    let folder = builder.scratch()?;
    let mut command = Command::new(binary);
    command.args(fuzzer::prepare(folder.path(), seed)?).arg(format!("-runs={runs}"));
    let group = Group::start(&mut command, folder.path())?;
    let has_passed = group.wait(PATIENCE)?.is_some_and(|status| status.success());
    ensure!(has_passed, "the search failed or did not stop:\n{}", group.log_tail());
    files::list(&folder.path().join("corpus"))?.iter().map(|file| files::read(file)).collect()
}
