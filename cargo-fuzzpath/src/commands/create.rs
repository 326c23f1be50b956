//! `init` and `add`: the commands that write projects and targets.

use crate::cli::{Add, Init};
use crate::project::{self, Project};
use crate::{scaffold, text, Outcome};
use anyhow::{bail, Context, Result};
use cargo_metadata::{Metadata, Package};
use std::ffi::OsStr;
use std::path::Path;

pub fn init(arguments: &Init) -> Result<Outcome> {
    scaffold::check_name(&arguments.target)?;
    let here = std::env::current_dir()?;
    if !here.ancestors().any(|folder| folder.join("Cargo.toml").is_file()) {
        bail!(
            "there is no crate in or above {}\nRun this in the folder of the crate to fuzz.",
            here.display()
        );
    }
    let metadata = project::metadata(&here)?;
    let package = choose_package(&metadata, arguments.package.as_deref(), &here)?;
    if package.metadata["cargo-fuzz"] == true {
        bail!(
            "`{}` is a fuzz project already\nAdd a target to it with `cargo fuzzpath add NAME`.",
            package.name
        );
    }
    if !package
        .targets
        .iter()
        .any(|target| target.is_lib() || target.is_rlib() || target.is_dylib())
    {
        bail!(
            "`{}` has no library that a fuzz target could call\nMove the code to test into src/lib.rs, and if `crate-type` is set, add \"rlib\" to it.",
            package.name
        );
    }
    let beside_package = package.manifest_path.with_file_name("fuzz").into_std_path_buf();
    let folder = arguments.location.fuzz_dir.as_ref().unwrap_or(&beside_package);
    if folder.join("Cargo.toml").exists() {
        bail!(
            "{} holds a project already\nAdd a target to it with `cargo fuzzpath add NAME`.",
            text::path(folder)
        );
    }
    let source = scaffold::create_project(folder, package, &arguments.target)?;
    let is_found_from_here = arguments.location.fuzz_dir.is_none()
        && folder.parent().is_some_and(|parent| here.starts_with(parent));
    announce(&source, &arguments.target, (!is_found_from_here).then_some(folder));
    Ok(Outcome::Done)
}

fn choose_package<'a>(
    metadata: &'a Metadata,
    name: Option<&str>,
    here: &Path,
) -> Result<&'a Package> {
    let package = match name {
        Some(name) => metadata.packages.iter().find(|package| package.name.as_str() == name),
        None => here.ancestors().find_map(|folder| project::package_in(metadata, folder)),
    };
    package.with_context(|| {
        let problem = name.map_or("this workspace has no package at its root".to_owned(), |name| {
            format!("this workspace has no member `{name}`")
        });
        let members: Vec<&str> =
            metadata.packages.iter().map(|package| package.name.as_str()).collect();
        format!("{problem}\nPick one with -p: {}", members.join(", "))
    })
}

pub fn add(arguments: &Add) -> Result<Outcome> {
    let (project, name) = (Project::find(&arguments.location)?, &arguments.name);
    scaffold::check_name(name)?;
    if project.targets.contains(name) {
        bail!("there is a target named `{name}` already\nPick another name.");
    }
    announce(
        &scaffold::add_target(&project.folder, name)?,
        name,
        arguments.location.fuzz_dir.as_deref(),
    );
    Ok(Outcome::Done)
}

fn announce(source: &Path, target: &str, fuzz_dir: Option<&Path>) {
    let location = fuzz_dir
        .into_iter()
        .flat_map(|folder| ["--fuzz-dir".as_ref(), text::relative(folder).as_os_str()]);
    let run = ["cargo", "fuzzpath", "run"]
        .map(OsStr::new)
        .into_iter()
        .chain(location)
        .chain([target.as_ref()]);
    text::result(format_args!(
        "Added the target `{target}`. Call your code from {}, then run:",
        text::path(source)
    ));
    text::result(format_args!("    {}", text::command(run)));
}
