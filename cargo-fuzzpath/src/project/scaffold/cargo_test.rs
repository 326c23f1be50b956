//! Writes the test by which plain `cargo test` runs a target's regressions.
//!
//! It goes in the fuzzed crate, because a test in the fuzz package would have cargo build libFuzzer.

use crate::base::{atomic, disk, log, text};
use crate::project::package::{Project, Target};
use crate::project::settings::{CaughtPanics, Features, Limits, Settings};
use anyhow::{bail, Context, Result};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use toml_edit::DocumentMut;

const TEMPLATE: &str = include_str!("../../../embedded/templates/fuzz_regressions.rs");
const FILE: &str = "tests/fuzz_regressions.rs";
/// The part of the template that names its version.
const MARK: &str = "fuzzpath regressions 1";

/// Adds a test for a target, unless there is one, and returns its file. Gives nothing if there is
/// no crate to put it in. The `settings` hold the `limits` that the command line gave.
pub fn add(
    target: Target,
    settings: &Settings,
    features: &Features,
    limits: Limits,
) -> Result<Option<PathBuf>> {
    let Some(package) = fuzzed_crate(target.project) else { return Ok(None) };
    let file = package.join(FILE);
    let mut source = match fs::read_to_string(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => TEMPLATE.to_owned(),
        read => read.with_context(|| format!("cannot read {}", text::path(&file)))?,
    };
    if !source.contains(MARK) {
        bail!(
            "{} was not written by this version of `keep`\nRename it, and run this command again.",
            text::path(&file)
        );
    }
    let folder = pathdiff::diff_paths(&target.project.folder, &package).unwrap_or_default();
    let names = format!("{:?}, {:?}", folder.to_string_lossy(), target.name);
    // The user's formatter may have broken the line.
    let bare = |text: &str| text.split_whitespace().collect::<String>();
    if !bare(&source).contains(&bare(&format!("Target::new({names}"))) {
        source += &test_function(&source, &names, target, settings, features);
        disk::create_folder(&package.join("tests"))?;
        atomic::replace(&file, source)?;
    } else if limits != Limits::default() {
        log::warning(&format!(
            "the target's test keeps the limits that it has; change them in {}",
            text::path(&file)
        ));
    }
    warn_of_limits(settings, &package);
    Ok(Some(file))
}

/// The folder of the crate that the project depends on by path: the nearest above it, or any.
fn fuzzed_crate(project: &Project) -> Option<PathBuf> {
    let dependencies = project.dependencies.iter().rev();
    let folders =
        dependencies.filter_map(|dependency| dependency.path.as_ref()?.canonicalize().ok());
    let nearness =
        |folder: &PathBuf| project.folder.starts_with(folder).then(|| folder.iter().count());
    folders.filter(|folder| !folder.starts_with(&project.folder)).max_by_key(nearness)
}

fn test_function(
    source: &str,
    names: &str,
    target: Target,
    settings: &Settings,
    options: &Features,
) -> String {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let words: String = target.name.chars().map(plain).collect();
    let words: Vec<&str> = words.split('_').filter(|word| !word.is_empty()).collect();
    let mut function = format!("regressions_of_{}", words.join("_"));
    while source.contains(&format!("fn {function}(")) {
        function += "_too";
    }
    let required = target.required_features();
    let features = options.lists.iter().chain(required).flat_map(|list| ["--features", list]);
    let build: Vec<&str> = features
        .chain(options.all_features.then_some("--all-features"))
        .chain(options.no_default_features.then_some("--no-default-features"))
        .collect();
    let fields = [
        settings.timeout.map(|time| format!("seconds = {:?}", time.as_secs_f64())),
        settings.memory_limit.map(|bytes| format!("mebibytes = {}", bytes >> 20)),
        (settings.caught_panics == Some(CaughtPanics::Ignore))
            .then(|| "ignores_caught_panics = true".to_owned()),
        (!build.is_empty()).then(|| format!("cargo_options = &{build:?}")),
    ];
    let fields: String =
        fields.iter().flatten().map(|set| format!("    target.{set};\n")).collect();
    let body = match fields.is_empty() {
        true => format!("    Target::new({names}).replay();\n"),
        false => {
            format!("    let mut target = Target::new({names});\n{fields}    target.replay();\n")
        }
    };
    format!("\n#[test]\nfn {function}() {{\n{body}}}\n")
}

fn warn_of_limits(settings: &Settings, package: &Path) {
    if let Some(name) = settings.sanitizer_name() {
        log::warning(&format!("`cargo test` builds without the {name} sanitizer; to see such a fault again, also run `cargo fuzzpath test -s {name}`"));
    }
    let source = fs::read_to_string(package.join("Cargo.toml")).unwrap_or_default();
    let finds_tests = source
        .parse::<DocumentMut>()
        .ok()
        .and_then(|manifest| manifest.get("package")?.get("autotests")?.as_bool());
    if finds_tests == Some(false) && !source.contains("fuzz_regressions") {
        log::warning("the crate sets `autotests = false`; add a `[[test]]` with `name = \"fuzz_regressions\"` to its manifest");
    }
}
