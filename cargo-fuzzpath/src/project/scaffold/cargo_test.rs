//! Writes the test by which plain `cargo test` runs a target's regressions.
//!
//! It goes in the fuzzed crate, because a test in the fuzz package would have cargo build libFuzzer.

use super::migration::{self, MARK, TEMPLATE};
use crate::base::{atomic, disk, log, text};
use crate::project::package::{Project, Target};
use crate::project::settings::CaughtPanics;
use crate::project::{cargo, manifest};
use anyhow::{bail, Context, Result};
use quote::ToTokens;
use std::path::{Path, PathBuf};
use toml_edit::{ArrayOfTables, Item, Table};

/// What cargo calls the file.
pub const NAME: &str = "fuzz_regressions";

/// The test of one target.
pub struct Test {
    /// The folder of the crate that has it.
    pub package: PathBuf,
    pub file: PathBuf,
    /// The function's name, unless the user has moved it from the top of the file.
    pub function: Option<String>,
    /// Whether the file was of an earlier format.
    pub is_migrated: bool,
}

/// Adds a test for a target, unless there is one. Gives nothing if there is no crate to put it in.
pub fn add(target: Target) -> Result<Option<Test>> {
    let Some(package) = fuzzed_crate(target.project) else { return Ok(None) };
    let (file, is_migrated) = (file_in(&package), migrate(target.project)?.is_some());
    let _lock = disk::lock(&package);
    let is_there = file.symlink_metadata().is_ok();
    let mut source = if is_there { disk::read_text(&file)? } else { TEMPLATE.to_owned() };
    if !source.contains(MARK) {
        bail!(
            "{} was not written by this version of `keep`\nRename it, and run this command again.",
            text::path(&file)
        );
    }
    let folder = pathdiff::diff_paths(&target.project.folder, &package).unwrap_or_default();
    let names = format!("{:?}, {:?}", folder.to_string_lossy(), target.name);
    let call = bare(&format!("Target::new({names}"));
    // Tokens leave out a test that is commented out.
    let tokens = source.parse::<proc_macro2::TokenStream>().map(|tokens| tokens.to_string());
    if !bare(tokens.as_ref().unwrap_or(&source)).contains(&call) {
        source += &test_function(&source, &names, target)?;
        disk::create_folder(&package.join("tests"))?;
        atomic::replace_text(&file, &source)?;
    }
    make_known(&package)?;
    let function = caller(&source, &call);
    Ok(Some(Test { package, file, function, is_migrated }))
}

/// Whether the crate of a project has the file.
pub fn exists(project: &Project) -> bool {
    fuzzed_crate(project).is_some_and(|package| file_in(&package).exists())
}

/// The file of a project's tests, if it is of an earlier format.
pub fn outdated(project: &Project) -> Option<PathBuf> {
    let file = file_in(&fuzzed_crate(project)?);
    disk::read_text(&file).is_ok_and(|source| migration::is_due(&source)).then_some(file)
}

/// Brings such a file up to date, and returns it.
pub fn migrate(project: &Project) -> Result<Option<PathBuf>> {
    let _lock = fuzzed_crate(project).map(|package| disk::lock(&package));
    let Some(file) = outdated(project) else { return Ok(None) };
    atomic::replace_text(&file, &migration::migrated(&file, &disk::read_text(&file)?)?)?;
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

fn file_in(package: &Path) -> PathBuf {
    package.join(format!("tests/{NAME}.rs"))
}

/// Code as it is whatever the user's formatter does.
fn bare(code: &str) -> String {
    code.split_whitespace().collect()
}

/// The name of the test that makes a call.
fn caller(source: &str, call: &str) -> Option<String> {
    let has =
        |function: &syn::ItemFn, name| function.attrs.iter().any(|it| it.path().is_ident(name));
    let function = syn::parse_file(source).ok()?.items.into_iter().find_map(|item| match item {
        syn::Item::Fn(function) if has(&function, "test") => {
            bare(&function.block.to_token_stream().to_string()).contains(call).then_some(function)
        }
        _ => None,
    })?;
    let name = function.sig.ident.to_string();
    if has(&function, "ignore") {
        log::warning(&format!("`{name}` is marked `#[ignore]`, so `cargo test` needs --ignored"));
    }
    Some(name)
}

/// The manifest's limits are for the files that have no record of their own.
fn test_function(source: &str, names: &str, target: Target) -> Result<String> {
    let plain = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    let words: String = target.name.chars().map(plain).collect();
    let words: Vec<&str> = words.split('_').filter(|word| !word.is_empty()).collect();
    let mut function = format!("regressions_of_{}", words.join("_"));
    while source.contains(&format!("fn {function}(")) {
        function += "_too";
    }
    let settings = manifest::settings(target)?;
    let required = target.required_features().iter();
    let build: Vec<&str> = required.flat_map(|feature| ["--features", feature]).collect();
    let fields = [
        target.is_hunted().then(|| format!("program = {:?}", target.program())),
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
    Ok(format!("\n#[test]\nfn {function}() {{\n{body}}}\n"))
}

/// Lists the file in the crate's manifest if cargo does not find it, as under `autotests = false`.
fn make_known(package: &Path) -> Result<()> {
    let workspace = cargo::metadata(package)?;
    let targets = &cargo::package_in(&workspace, package).context("the crate is gone")?.targets;
    if targets.iter().any(|target| target.is_test() && target.name == NAME) {
        return Ok(());
    }
    let file = package.join("Cargo.toml");
    let (mut manifest, entry) = (disk::read_toml(&file)?, Table::from_iter([("name", NAME)]));
    let tests = manifest.entry("test").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    tests.as_array_of_tables_mut().context("`test` in the manifest is not `[[test]]`")?.push(entry);
    log::note(format_args!("Listed the test in {}", text::path(&file)));
    atomic::replace_text(&file, &manifest.to_string())
}
