//! `init` and `add`: the commands that write projects and targets.

use crate::base::{text, Outcome};
use crate::cli::{Add, Init};
use crate::output::{json, stdout};
use crate::project::cargo;
use crate::project::scaffold::draft::{Dialect, Draft};
use crate::project::scaffold::{self, crates, harness};
use anyhow::{bail, Context, Result};
use serde_json::json;
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

/// How many other functions are listed.
const SHOWN: usize = 8;

pub fn init(arguments: &Init) -> Result<Outcome> {
    scaffold::check_name(&arguments.target)?;
    let here = std::env::current_dir()?;
    let metadata = crates::workspace(&here)?;
    let package = crates::member(&metadata, arguments.package.as_deref(), &here)?;
    let library = crates::library(&metadata, package)?;
    let beside_package = package.manifest_path.with_file_name("fuzz").into_std_path_buf();
    let folder = arguments.location.fuzz_dir.as_ref().unwrap_or(&beside_package);
    if folder.join("Cargo.toml").exists() {
        bail!(
            "{} holds a project already\nAdd a target to it with `cargo fuzzpath add NAME`.",
            text::path(folder)
        );
    }
    let name = &arguments.target;
    let draft = Draft::new(folder, name, &[library], arguments.function.as_deref(), &[])?;
    let (joins, source) = (!arguments.fuzzing_workspace, draft.source(Dialect::default()));
    scaffold::create_project(folder, &metadata, package, joins, (name, &source))?;
    let is_found_from_here = arguments.location.fuzz_dir.is_none()
        && folder.parent().is_some_and(|parent| here.starts_with(parent));
    announce(&draft, name, (!is_found_from_here).then_some(folder));
    Ok(Outcome::Done)
}

pub fn add(arguments: &Add) -> Result<Outcome> {
    let (project, name) = (arguments.location.one()?, &arguments.name);
    scaffold::check_name(name)?;
    let workspace = cargo::metadata(&project.folder)?;
    let package = cargo::package_in(&workspace, &project.folder).context("the project is gone")?;
    if package.targets.iter().any(|target| target.is_bin() && target.name == *name) {
        bail!("there is a target named `{name}` already\nPick another name.");
    }
    let draft = if arguments.stateful {
        if harness::add_to(&project.folder)? {
            let copy = text::path(&harness::folder(&project.folder));
            stdout::result(format!(
                "Copied the `fuzzpath` crate to {copy}. Commit it with the target."
            ));
        }
        Draft::stateful(&project.folder, name)
    } else {
        let sources =
            package.targets.iter().flat_map(|target| fs::read_to_string(&target.src_path));
        let (libraries, others) =
            (crates::fuzzed_libraries(package, &project.folder), Vec::from_iter(sources));
        Draft::new(&project.folder, name, &libraries, arguments.function.as_deref(), &others)?
    };
    scaffold::add_target(&project.folder, name, &draft.source(Dialect::of(package)))?;
    announce(&draft, name, arguments.location.fuzz_dir.as_deref());
    Ok(Outcome::Done)
}

fn announce(draft: &Draft, target: &str, fuzz_dir: Option<&Path>) {
    let command = |verb: &str, rest: &[&str]| {
        let location = fuzz_dir
            .into_iter()
            .flat_map(|folder| ["--fuzz-dir".as_ref(), text::relative(folder).as_os_str()]);
        let start = ["cargo", "fuzzpath", verb].map(OsStr::new).into_iter();
        text::command(start.chain(location).chain(rest.iter().map(OsStr::new)))
    };
    let (file, run) = (text::path(&draft.file), command("run", &[target]));
    stdout::result(match &draft.chosen {
        Some(chosen) => format!("Added the target `{target}` in {file}. It calls `{}`. Run it:", chosen.path),
        None if draft.is_adopted => format!("Added the target `{target}`, keeping the {file} that was there. Run it:"),
        None if draft.is_stateful => format!("Added the target `{target}` in {file}. It is an example that passes. Run it:"),
        None => format!("Added the target `{target}`. No public function is fit to take bytes or text as it is.\nCall your code from {file}, then run:"),
    });
    stdout::result(format_args!("    {run}"));
    if !draft.others.is_empty() {
        stdout::result(format_args!(
            "\nOther functions, for `{}`:",
            command("add", &["NAME", "--function", "PATH"])
        ));
    }
    for other in draft.others.iter().take(SHOWN) {
        let caution =
            if other.has_effects { "  (may use files, processes or the network)" } else { "" };
        stdout::result(format_args!("    {}{caution}", other.path));
    }
    if let more @ 1.. = draft.others.len().saturating_sub(SHOWN) {
        stdout::result(format_args!("    … and {more} more"));
    }
    json::result(
        "added",
        json!({
            "target": target,
            "file": json::path(&draft.file),
            "function": draft.chosen.as_ref().map(|chosen| &chosen.path),
            "other_functions": Vec::from_iter(draft.others.iter().map(|other| &other.path)),
            "command": run,
        }),
    );
}
