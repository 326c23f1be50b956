//! The share of an engine's time that goes to the target.

use super::Args;
use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::fuzzer;
use crate::process::Group;
use crate::stats::Spread;
use crate::table::{self, Table};
use anyhow::{ensure, Context, Result};
use std::path::Path;
use std::process::Command;

const SAMPLES_PER_SECOND: u32 = 1999;

const METHOD: &str = "\
`perf record` samples the CPU clock in all the engine's processes, from an empty corpus. A sample \
is the engine's if its symbol contains `fuzzpath_runtime` (or `fuzzer::`, for libFuzzer), a hook's \
if it contains `__sanitizer_cov` or `__wrap_`, and the kernel's by its address. The rest is the \
target's, with its inline counters. That includes shared libraries such as libc, whoever called \
them, so their part is also shown alone. A run's time in the target is that share of the sampled \
time over the number of runs.";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Target,
    Library,
    Engine,
    Hook,
    Kernel,
}

/// Reads a line of `perf script -F ip,sym,dso`, which is `ADDRESS SYMBOL (FILE)`.
fn place(sample: &str) -> Option<Place> {
    let (address, rest) = sample.trim().split_once(' ')?;
    let (symbol, file) = rest.rsplit_once(" (")?;
    let names = |parts: [&str; 2]| parts.iter().any(|part| symbol.contains(part));
    Some(if u64::from_str_radix(address, 16).ok()? >> 63 == 1 {
        Place::Kernel
    } else if names(["__sanitizer_cov", "__wrap_"]) {
        Place::Hook
    } else if names(["fuzzpath_runtime", "fuzzer::"]) {
        Place::Engine
    } else if file.contains(".so") || file.contains("[vdso]") {
        Place::Library
    } else {
        Place::Target
    })
}

struct Profile {
    samples: Vec<Place>,
    runs: u64,
}

impl Profile {
    fn count(&self, places: &[Place]) -> f64 {
        self.samples.iter().filter(|place| places.contains(place)).count() as f64
    }
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    const IN_TARGET: &[Place] = &[Place::Target, Place::Library];
    let engine = args.engines[0];
    let cases: Vec<_> = builder.binaries(engine, &args.targets(&[])?)?.into_iter().collect();
    let profiles = args.repeat(&cases, |(target, binary), seed| {
        let folder = builder.scratch()?;
        profile(engine, binary, folder.path(), seed, args.duration)
            .with_context(|| format!("profiling {target} with perf"))
    })?;

    let mut table = Table::new([
        "target",
        "µs a run in the target",
        "% in the target",
        "of which libraries",
        "% engine",
        "% hooks",
        "% kernel",
    ]);
    for ((target, _), profiles) in cases.iter().zip(profiles) {
        let percent = |places: &[Place]| {
            Spread::of(profiles.iter().map(|p| 100.0 * p.count(places) / p.samples.len() as f64))
        };
        let period = 1e6 / f64::from(SAMPLES_PER_SECOND);
        let cost = Spread::of(profiles.iter().map(|p| period * p.count(IN_TARGET) / p.runs as f64));
        let mut cells = vec![
            cost.map(|cost| table::significant(cost.median)),
            percent(IN_TARGET).map(|share| share.show(table::significant)),
        ];
        for place in [Place::Library, Place::Engine, Place::Hook, Place::Kernel] {
            cells.push(percent(&[place]).map(|share| format!("{:.1}", share.median)));
        }
        table.row(&target.name, cells.into_iter().map(table::or_blank));
    }
    println!("### Where {engine}'s first {} s go\n\n{table}\n{METHOD}\n", args.duration);
    Ok(())
}

fn profile(
    engine: Engine,
    binary: &Path,
    folder: &Path,
    seed: u32,
    duration: f64,
) -> Result<Profile> {
    let mut command = Command::new("perf");
    command.args(["record", "--quiet", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock"]);
    command.arg(format!("--freq={SAMPLES_PER_SECOND}")).arg("--");
    command.arg(binary).args(fuzzer::prepare(folder, seed)?);
    // The engine stops itself, since an interrupted perf kills it before it reports its runs.
    command.arg(format!("-max_total_time={}", duration.ceil()));
    let group = Group::start(&mut command, folder)?;
    let succeeded = group.wait(duration + 60.0)?.is_some_and(|status| status.success());
    ensure!(succeeded, "the run failed or did not stop:\n{}", group.log_tail());
    let runs = engine.runs(&group.log()?).context("the engine printed no count of runs")?;

    let mut script = Command::new("perf");
    script.args(["script", "-F", "ip,sym,dso", "-i"]).arg(folder.join("perf.data"));
    let samples: Vec<Place> = builder::output(&mut script)?.lines().filter_map(place).collect();
    ensure!(
        samples.contains(&Place::Kernel),
        "the kernel was not sampled; run as root, or set kernel.perf_event_paranoid to 1"
    );
    Ok(Profile { samples, runs })
}

#[test]
fn samples_are_placed_by_address_symbol_and_file() {
    for (sample, expected) in [
        (" ffffffff81000000 clear_page ([kernel.kallsyms])", Place::Kernel),
        ("   55d0 __wrap_bcmp (/bin/json)", Place::Hook),
        ("   55d0 <fuzzpath_runtime::Corpus as Drop>::drop (/bin/json)", Place::Engine),
        ("   7f00 malloc (/lib/libc.so.6)", Place::Library),
        ("   55d0 serde_json::from_slice (/bin/json)", Place::Target),
    ] {
        assert_eq!(place(sample), Some(expected));
    }
}
