//! Long searches: several jobs, going on after failures, all targets, and losing nothing.

mod all;
mod jobs;
mod keep_going;
mod losses;
mod stability;
mod walls;

use crate::support::{Ran, Sandbox};

use std::path::Path;

fn project() -> Sandbox {
    Sandbox::of("tests/fixtures/campaign")
}

/// Runs the tool with these words in `HABITS`, which the fixture's targets read.
fn run(project: &Sandbox, habits: &str, arguments: &str) -> Ran {
    Ran::of(project.tool(arguments).env("HABITS", habits))
}

/// The contents of a target's artifacts, sorted.
fn artifacts(project: &Sandbox, target: &str) -> Vec<String> {
    let files = project.files(&format!("artifacts/{target}")).into_values();
    let mut inputs: Vec<_> = files.map(|input| input.escape_ascii().to_string()).collect();
    inputs.sort();
    inputs
}

/// How many edges the inputs in a folder take.
fn edges(project: &Sandbox, binary: &Path, folder: &str) -> u64 {
    let ran = project.run_binary(binary, &format!("-runs=0 {folder}")).exits(0);
    ran.stderr.rsplit_once("cov: ").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}
