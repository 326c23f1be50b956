//! The `values` subcommand.

use crate::builder::Builder;
use crate::engine::Engine;
use crate::files;
use crate::suite::Project;
use crate::table::{self, Table};
use anyhow::{ensure, Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// Run only these targets of the suite `shrink`
    #[arg(long, value_delimiter = ',')]
    targets: Vec<String>,
    /// The runs that grow each corpus
    #[arg(long, default_value_t = 200_000)]
    runs: u64,
    /// The seed of those searches
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let source = files::repository().join("tests/suites/shrink");
    let project = Project { name: "shrink".into(), source };
    let mut names = project.target_names()?;
    names.retain(|name| args.targets.is_empty() || args.targets.contains(name));
    ensure!(!names.is_empty(), "the suite has no such target");
    builder.build(Engine::Fuzzpath, &project, &Vec::from_iter(names.iter().map(String::as_str)))?;

    let mut table = Table::new(["", "values", "the same", "longest text", "ms a value"]);
    let (mut all, mut all_same) = (0, 0);
    for name in &names {
        eprintln!("writing the corpus of {name} as values");
        let tool = |verb: &str, folder: &Path| {
            let mut command = builder.command(Engine::Fuzzpath)?;
            command.args([verb, name, "--json"]).arg(folder);
            command.arg("--fuzz-dir").arg(builder.copy_of(&project.name));
            command.arg("--target-dir").arg(builder.target_dir(Engine::Fuzzpath));
            anyhow::Ok(command)
        };
        let (corpus, seeds, failures) =
            (builder.scratch()?, builder.scratch()?, builder.scratch()?);
        let mut search = tool("run", corpus.path())?;
        search.args(["--keep-going", "--no-minimize", &format!("--runs={}", args.runs)]);
        search.arg(format!("--seed={}", args.seed));
        search.arg("--").arg(format!("-artifact_prefix={}/", failures.path().display()));
        let searched = search.output()?;
        let log = String::from_utf8_lossy(&searched.stderr);
        ensure!(matches!(searched.status.code(), Some(0 | 1)), "the search failed:\n{log}");

        let wanted = values(&mut tool("fmt", corpus.path())?)?;
        // A target that takes bytes has none.
        let Some(longest) = wanted.values().map(String::len).max() else { continue };
        for (stem, text) in &wanted {
            fs::write(seeds.path().join(format!("{stem}.value")), text)?;
        }
        let started = Instant::now();
        let got = values(&mut tool("fmt", seeds.path())?)?;
        let each = started.elapsed().as_secs_f64() * 1e3 / wanted.len() as f64;
        let same = wanted.iter().filter(|(stem, text)| got.get(*stem) == Some(text)).count();
        table.row(name, [wanted.len() as f64, same as f64, longest as f64, each].map(table::count));
        (all, all_same) = (all + wanted.len(), all_same + same);
    }
    println!("{table}\n{all_same} of {all} values decode to the same text.");
    Ok(())
}

/// The Debug texts that a `fmt` prints, by the stems of their files.
fn values(fmt: &mut Command) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    for line in String::from_utf8(fmt.output()?.stdout)?.lines() {
        let object: Value = serde_json::from_str(line)?;
        if let Some(message) = object["message"].as_str() {
            eprintln!("{message}");
        } else if let Some(text) = object["input"]["value"].as_str() {
            let stem = object["file"].as_str().and_then(|file| Path::new(file).file_stem());
            values.insert(stem.context("`fmt` named no file")?.display().to_string(), text.into());
        }
    }
    Ok(values)
}
