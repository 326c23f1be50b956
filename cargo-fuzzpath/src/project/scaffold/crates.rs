//! Finds the crates that a new target is to call.

use crate::project::api::Library;
use crate::project::cargo;
use anyhow::{anyhow, bail, Context, Result};
use cargo_metadata::{Dependency, DependencyKind, Metadata, Package, Target as CargoTarget};
use std::path::Path;

/// The workspace around a folder.
pub fn workspace(here: &Path) -> Result<Metadata> {
    if !here.ancestors().any(|folder| folder.join("Cargo.toml").is_file()) {
        bail!(
            "there is no crate in or above {}\nRun this in the folder of the crate to fuzz.",
            here.display()
        );
    }
    cargo::metadata(here)
}

/// The member of this name, or else the one around `here`.
pub fn member<'a>(metadata: &'a Metadata, name: Option<&str>, here: &Path) -> Result<&'a Package> {
    let package = match name {
        Some(name) => metadata.packages.iter().find(|package| package.name.as_str() == name),
        None => here.ancestors().find_map(|folder| cargo::package_in(metadata, folder)),
    };
    package.with_context(|| {
        let problem = name.map_or("this workspace has no package at its root".to_owned(), |name| {
            format!("this workspace has no member `{name}`")
        });
        let libraries = metadata.packages.iter().filter(|one| Library::target(one).is_some());
        let members: Vec<&str> = libraries.map(|package| package.name.as_str()).collect();
        if members.is_empty() {
            return format!(
                "{problem}\nNo member has a library to call. \
                 Move the code to test into one's src/lib.rs."
            );
        }
        format!("{problem}\nPick one with -p: {}", members.join(", "))
    })
}

/// The members of these names. With none, the one around `here`, or at the root all that have a library.
pub fn members<'a>(
    metadata: &'a Metadata,
    names: &[String],
    here: &Path,
) -> Result<Vec<&'a Package>> {
    if !names.is_empty() {
        return names.iter().map(|name| member(metadata, Some(name), here)).collect();
    }
    let is_inner = |it: &&Package| it.manifest_path.parent() != Some(&metadata.workspace_root);
    let is_library = |it: &&Package| {
        Library::target(it).is_some()
            && it.metadata["cargo-fuzz"] != true
            && !super::harness::is_copy(it.manifest_path.as_ref())
    };
    let all = Vec::from_iter(metadata.packages.iter().filter(is_library));
    match member(metadata, None, here) {
        Ok(own) if is_inner(&own) || all.is_empty() => Ok(vec![own]),
        Err(error) if all.is_empty() => Err(error),
        _ => Ok(all),
    }
}

/// The library by which a new fuzz package would call this one.
pub fn library(workspace: &Metadata, package: &Package) -> Result<Library> {
    if package.metadata["cargo-fuzz"] == true {
        bail!(
            "`{}` is a fuzz project already\nAdd a target to it with `cargo fuzzpath add NAME`.",
            package.name
        );
    }
    Library::of(workspace, package, None).ok_or_else(|| no_library(package))
}

fn no_library(package: &Package) -> anyhow::Error {
    let has = |is_kind: fn(&CargoTarget) -> bool| package.targets.iter().any(is_kind);
    let fix = if has(CargoTarget::is_proc_macro) {
        "A procedural macro runs only in the compiler. Move its logic to a library that uses proc-macro2, and fuzz that."
    } else if has(CargoTarget::is_cdylib)
        || has(CargoTarget::is_staticlib)
        || has(CargoTarget::is_dylib)
    {
        "Add \"rlib\" to `crate-type` under `[lib]` in its Cargo.toml."
    } else {
        "Move the code to test into src/lib.rs, and call it from the binary."
    };
    anyhow!("`{}` has no library that a fuzz target could call\n{fix}", package.name)
}

/// The libraries that a fuzz package depends on by path, but for its own helpers.
pub fn fuzzed_libraries(package: &Package, folder: &Path) -> Vec<Library> {
    let library = |dependency: &Dependency| {
        let home = dependency.path.as_ref()?.canonicalize().ok()?;
        let is_linked = dependency.kind == DependencyKind::Normal && !dependency.optional;
        let workspace =
            cargo::metadata(&home).ok().filter(|_| is_linked && !home.starts_with(folder))?;
        Library::of(&workspace, cargo::package_in(&workspace, &home)?, Some(dependency))
    };
    package.dependencies.iter().filter_map(library).collect()
}
