//! Shrinks histories of the systems in `bench/systems`.

use super::format::{self, Tag};
use super::{shrink, Args};
use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::files;
use crate::stats::Spread;
use crate::table::{self, Table};
use anyhow::{Context, Result};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::Command;

const HISTORIES: [(&str, &str); 3] = [
    ("redb-crash", "stuck-at-7"),
    ("redb-crash", "padded-10"),
    ("im-vector", "rrb119-stuck-at-25"),
];
/// How often the slow system's key must be set, and the steps of its histories.
const DEPTHS: [u32; 3] = [2, 8, 24];
const STEPS: u32 = 200;

/// Builds a copy of a system with the tool's own harness.
fn build(builder: &Builder, system: &str, copy: &str) -> Result<PathBuf> {
    let (source, copy) =
        (files::repository().join("bench/systems").join(system), builder.copy_of(copy));
    fs::create_dir_all(&copy)?;
    builder::output(Command::new("cp").arg("-rp").arg(source.join(".")).arg(&copy))?;
    builder::output(builder.command(Engine::Fuzzpath)?.args(["refresh", "--fuzz-dir"]).arg(&copy))?;
    let built = builder::output(
        builder.command(Engine::Fuzzpath)?.args(["build", "--fuzz-dir"]).arg(&copy),
    )?;
    Ok(built.trim_end().into())
}

fn shrunk(
    builder: &Builder,
    binary: &mut Command,
    history: &[u8],
    seconds: f64,
) -> Result<[f64; 2]> {
    let folder = builder.scratch()?;
    fs::write(folder.path().join("failed"), history)?;
    shrink(binary, folder.path(), seconds)
}

pub fn real(args: &Args, builder: &Builder) -> Result<Table> {
    let mut table = Table::new(["history", "steps after shrinking", "seconds"]);
    for (system, name) in HISTORIES {
        let history = files::read(
            &files::repository().join("bench/systems").join(system).join("histories").join(name),
        )?;
        let [steps, time] = shrunk(
            builder,
            &mut Command::new(build(builder, system, system)?),
            &history,
            args.seconds,
        )?;
        table.row(
            format!("{system}, {name}"),
            [table::count(steps), table::significant(time / 1000.0)],
        );
    }
    Ok(table)
}

pub fn slow(args: &Args, builder: &Builder) -> Result<Table> {
    let other = builder
        .with_tool("other", args.other.as_ref().context("name the other tool with --other")?);
    let binaries = [build(builder, "slow", "slow")?, build(&other, "slow", "slow-other")?];
    let mut table = Table::new([
        "steps needed",
        "steps left",
        "seconds",
        "the other's steps",
        "its seconds",
        "ratio",
    ]);
    for depth in DEPTHS {
        let mut figures = [Vec::new(), Vec::new()];
        for (seed, side) in (1..=args.trials).flat_map(|seed| [(seed, 0), (seed, 1)]) {
            let mut binary = Command::new(&binaries[side]);
            figures[side].push(shrunk(
                builder,
                binary.env("DEPTH", depth.to_string()),
                &history(depth, seed),
                args.seconds,
            )?);
        }
        let spread = |side: usize, at: usize| {
            Spread::of(figures[side].iter().map(|it| it[at] / [1.0, 1000.0][at]))
                .context("there was no trial")
        };
        let [steps, time, their_steps, their_time] =
            [spread(0, 0)?, spread(0, 1)?, spread(1, 0)?, spread(1, 1)?];
        let ratio = table::ratio(their_time.median / time.median);
        table.row(
            (depth + 2).to_string(),
            [
                steps.show(table::count),
                time.show(table::significant),
                their_steps.show(table::count),
                their_time.show(table::significant),
                ratio,
            ],
        );
    }
    Ok(table)
}

/// Random steps on other keys, with those that the failure needs at random places among them, as a search stores them.
fn history(depth: u32, seed: u32) -> Vec<u8> {
    let random = |label: u32, what: &str| {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((seed, label, what)) as u32
    };
    let mut needed = Vec::from_iter(1..STEPS);
    needed.sort_by_key(|&label| random(label, "place"));
    needed.truncate(depth as usize + 1);
    let mut bytes = format::HEADER.to_vec();
    for label in 1..=STEPS {
        let (kind, key) = match needed.contains(&label) {
            _ if label == STEPS => ("get", 9),
            true if needed.iter().all(|&it| it <= label) => ("delete", 9),
            true => ("set", 9),
            false => match random(label, "kind") % 3 {
                0 => ("get", random(label, "key") % 8),
                1 => ("set", random(label, "key") % 8),
                _ => ("delete", 10 + random(label, "key") % 6),
            },
        };
        format::begin_step(&mut bytes, format::hash(kind), label);
        let mut draw = |tag, name, value: &[u8]| {
            format::write_argument(&mut bytes, tag, format::hash(name) as u16, value)
        };
        draw(Tag::Unsigned, "key", &u64::from(key).to_le_bytes());
        if kind == "set" {
            draw(Tag::Signed, "value", &(random(label, "value") % 1000).to_le_bytes());
        }
        format::end_step(&mut bytes);
    }
    bytes
}
