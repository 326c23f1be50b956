//! Scores the first cause that `explain` gives against the labels in bench/causes.

use crate::builder::{self, Builder};
use crate::engine::Engine;
use crate::files;
use crate::suite::Project;
use crate::table::Table;
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;

const CASES: &str = include_str!("../causes/cases.tsv");

pub fn run(builder: &Builder) -> Result<()> {
    let (mut table, mut counts) =
        (Table::new(["target", "set", "cause", "named first"]), BTreeMap::new());
    for line in CASES.lines().filter(|line| !line.starts_with('#')) {
        let [set, project, target, blamed, cause, hex] =
            Vec::from_iter(line.split('\t'))[..].try_into()?;
        let first = explain(builder, project, target, &bytes(hex).context("an input is not hex")?)?;
        let is_right = blamed.split(',').any(|part| names(&first, part));
        let (right, all) = counts.entry(set).or_insert((0, 0));
        (*right, *all) = (*right + u32::from(is_right), *all + 1);
        eprintln!("{target}, {cause}: {}", first["text"]);
        table.row(target, [set, cause, if is_right { "yes" } else { "no" }].map(String::from));
    }
    println!("{table}");
    counts.iter().for_each(|(set, (right, all))| println!("{set}: {right} of {all}"));
    Ok(())
}

/// Hex, which `*N` repeats.
fn bytes(text: &str) -> Option<Vec<u8>> {
    let (hex, times) = text.split_once('*').unwrap_or((text, "1"));
    let bytes =
        (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok());
    Some(bytes.collect::<Option<Vec<_>>>()?.repeat(times.parse().ok()?))
}

/// The first cause, or null.
fn explain(builder: &Builder, folder: &str, target: &str, input: &[u8]) -> Result<Value> {
    let project =
        Project { name: folder.replace('/', "-"), source: files::repository().join(folder) };
    let (copy, scratch) = (builder.copy_of(&project.name), builder.scratch()?);
    builder::mirror(&project, &copy)?;
    let (mut command, file) = (builder.command(Engine::Fuzzpath)?, scratch.path().join("input"));
    fs::write(&file, input)?;
    command
        .args(["explain", "--json", "-s", "none", "--time", "10s", "--fuzz-dir"])
        .arg(copy)
        .arg(target)
        .arg(file);
    let output =
        command.env("CARGO_TARGET_DIR", builder.target_dir(Engine::Fuzzpath)).output()?.stdout;
    let result: Value =
        serde_json::from_str(String::from_utf8(output)?.lines().last().context("no result")?)?;
    Ok(result["causes"][0].clone())
}

/// Whether a cause is this field, or has a byte in this range.
fn names(cause: &Value, part: &str) -> bool {
    let overlaps = |(start, end): (&str, &str)| {
        let (at, length) = (cause["at"].as_u64()?, cause["length"].as_u64()?.max(1));
        Some(at < end.parse().ok()? && at + length > start.parse().ok()?)
    };
    part.split_once("..").map_or(cause["field"] == part, |range| overlaps(range) == Some(true))
}
