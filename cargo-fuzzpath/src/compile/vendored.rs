//! Lets a project whose dependencies are vendored build its fuzz targets, whose own are not.
//!
//! Cargo takes a registry's crates from one folder only. So the missing ones are downloaded into the
//! build folder, beside links to the vendored ones, and cargo is pointed there. The user's vendored
//! sources are used as they are, and are never changed.

use super::folders;
use crate::base::{disk, interrupt, log, sys, text};
use crate::project::cargo::{self, CargoFlags};
use crate::project::Project;
use anyhow::{bail, Context, Result};
use cargo_config2::Config;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use toml_edit::{value, Array, DocumentMut, InlineTable};

/// The value for cargo's `--config` that adds the missing crates, if any are.
pub fn complete(
    project: &Project,
    config: &Config,
    flags: CargoFlags,
    target_dir: &Path,
) -> Result<Option<String>> {
    let Some((source, vendor)) = vendor_folder(config) else { return Ok(None) };
    let vendored = crates_in(&vendor);
    let is_vendored = |wanted: &cargo_metadata::Dependency| {
        let is_it = |(name, version): &(String, String)| {
            *name == wanted.name
                && version.parse().is_ok_and(|version| wanted.req.matches(&version))
        };
        vendored.keys().any(is_it)
    };
    let from_registry = || {
        project
            .dependencies
            .iter()
            .filter(|one| one.source.as_ref().is_some_and(|source| source.is_crates_io()))
    };
    // What the fuzzer needs is fetched together, since it may need a feature that was not vendored.
    let is_the_fuzzers = |name: &str| name == "libfuzzer-sys" || name == "arbitrary";
    if from_registry().all(is_vendored) {
        return Ok(None);
    }
    let mut manifest: DocumentMut =
        "[workspace]\n[package]\nname = \"missing\"\n[lib]\npath = \"lib.rs\"\n".parse()?;
    for one in from_registry().filter(|one| is_the_fuzzers(&one.name) || !is_vendored(one)) {
        let mut entry = InlineTable::from_iter([("version", one.req.to_string())]);
        entry.insert("features", Array::from_iter(&one.features).into());
        manifest["dependencies"][&one.name] = value(entry);
    }

    let key = disk::fingerprint((manifest.to_string(), &project.folder, &vendor));
    let folder = std::path::absolute(target_dir.join(format!("vendor-{key}")))?;
    disk::create_folder(&folder)?;
    let _lock = folders::lock(&folder, "lock");
    if !folder.join("fetched").exists() {
        fetch(project, flags, &manifest, &folder, &vendor)?;
    }
    let mut all = crates_in(&folder.join("fetched"));
    all.extend(vendored);
    link(&all, &folder.join("all"))
        .with_context(|| format!("cannot link the vendored crates in {}", text::path(&folder)))?;
    let (source, all) =
        (toml_edit::Key::new(source), value(&*folder.join("all").to_string_lossy()));
    Ok(Some(format!("source.{source}.directory={all}")))
}

/// The source that stands in for the default registry, and its folder, if it is one.
fn vendor_folder(config: &Config) -> Option<(String, PathBuf)> {
    let sources = &config.source;
    let next = |name: &&str| sources.get(*name)?.replace_with.as_deref();
    let last = std::iter::successors(Some("crates-io"), next).take(sources.len() + 1).last();
    last.and_then(|name| Some((name.to_owned(), sources.get(name)?.directory.clone()?)))
}

/// The crates in a folder of vendored ones, by name and version.
fn crates_in(folder: &Path) -> BTreeMap<(String, String), PathBuf> {
    let identify = |entry: fs::DirEntry| {
        let manifest = disk::read_toml(&entry.path().join("Cargo.toml")).ok()?;
        let field = |key| Some(manifest.get("package")?.get(key)?.as_str()?.to_owned());
        Some(((field("name")?, field("version")?), entry.path()))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(identify).collect()
}

fn fetch(
    project: &Project,
    flags: CargoFlags,
    manifest: &DocumentMut,
    folder: &Path,
    vendor: &Path,
) -> Result<()> {
    let sync = text::command(
        ["cargo", "vendor", "--sync"]
            .map(Path::new)
            .into_iter()
            .chain([text::relative(&project.manifest()), text::relative(vendor)]),
    );
    log::note(format_args!("The fuzzer's crates are not vendored, so they go in the build folder. To vendor them: {sync}"));
    let work = tempfile::tempdir_in(folder)?;
    fs::write(work.path().join("Cargo.toml"), manifest.to_string())?;
    // With the project's lock file, cargo fetches the versions that the build will ask for.
    let _ = fs::copy(project.folder.join("Cargo.lock"), work.path().join("Cargo.lock"));
    let mut cargo = Command::new(cargo::program()?);
    cargo.args(["vendor", "--quiet", "--manifest-path"]).arg(work.path().join("Cargo.toml"));
    cargo.arg(work.path().join("crates")).stdout(Stdio::null());
    // This lock file is a copy, which has to change.
    cargo.args(flags.is_offline().then_some("--offline"));
    if !interrupt::supervise(&mut cargo, |_| ())?.1.success() {
        bail!("cannot download the fuzzer's crates, which are not vendored\nWhere there is a network, add them with `{sync}`.");
    }
    Ok(fs::rename(work.path().join("crates"), folder.join("fetched"))?)
}

/// Makes `folder` hold one link to each crate, and nothing else.
fn link(crates: &BTreeMap<(String, String), PathBuf>, folder: &Path) -> std::io::Result<()> {
    let mut wanted: BTreeMap<PathBuf, &PathBuf> = (crates.iter())
        .map(|((name, version), path)| (folder.join(format!("{name}-{version}")), path))
        .collect();
    fs::create_dir_all(folder)?;
    for link in fs::read_dir(folder)? {
        let link = link?.path();
        if wanted.get(&link).copied() == fs::read_link(&link).ok().as_ref() {
            wanted.remove(&link);
        } else {
            fs::remove_file(link)?;
        }
    }
    wanted.into_iter().try_for_each(|(link, path)| sys::symlink(path, link))
}
