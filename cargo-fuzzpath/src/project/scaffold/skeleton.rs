//! Writes a project's manifest, and its targets' files. Nothing is ever overwritten.

use crate::base::atomic;
use crate::base::disk::{self, create_folder, read_toml};
use crate::project::{cargo, follow};
use anyhow::{bail, Context, Result};
use cargo_metadata::semver::Version;
use cargo_metadata::{Edition, Metadata, Package};
use std::path::{Path, PathBuf};
use toml_edit::{value, Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table};

const MANIFEST: &str = include_str!("../../../embedded/templates/manifest.toml");
const GITIGNORE: &str = include_str!("../../../embedded/templates/gitignore");

/// Refuses a name that cargo would, before anything is written.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if !is_plain {
        bail!("`{name}` cannot name a target\nUse letters, digits, `_` and `-`, and do not start with `-`.");
    }
    if ["build", "deps", "examples", "incremental"].contains(&name) {
        bail!("cargo keeps the name `{name}` for itself\nPick another, such as `fuzz_{name}`.");
    }
    Ok(())
}

/// Creates a project for a member of `workspace`, whose one binary has this source in it. It is a workspace of its own
/// unless it `joins`, or the workspace's list of members takes it in anyway.
pub fn create_project(
    folder: &Path,
    workspace: &Metadata,
    package: &Package,
    joins: bool,
    (binary, file): (&str, &Path),
) -> Result<()> {
    create_folder(folder)?;
    let (folder, root) = (&folder.canonicalize()?, &workspace.workspace_root.canonicalize()?);
    let way_to = |path: &Path| {
        follow::relative(&path.canonicalize()?, folder).context("cannot reach the crate from there")
    };
    let home = package.manifest_path.parent().context("the package has no folder")?;
    let mut manifest: DocumentMut = MANIFEST.parse()?;
    manifest["package"]["name"] = value(format!("{}-fuzz", package.name));
    manifest["package"]["edition"] = value(package.edition.max(Edition::E2021).as_str());
    // It decides which versions the resolver picks. Cargo refuses one older than the edition.
    let has_edition = |oldest: &&Version| **oldest >= Version::new(1, 56, 0);
    if let Some(oldest) = package.rust_version.as_ref().filter(has_edition) {
        manifest["package"]["rust-version"] = value(oldest.to_string());
    }
    manifest["dependencies"][package.name.as_str()] =
        value(InlineTable::from_iter([("path", way_to(home.as_ref())?)]));
    manifest["workspace"]["metadata"]["fuzzpath"]["follow"] = value(way_to(root)?);
    let lock = disk::lock(folder);
    create_unless_present(&folder.join(".gitignore"), GITIGNORE)?;
    list_binary(&mut manifest, binary, file)?;
    atomic::replace_text(&folder.join("Cargo.toml"), &manifest.to_string())?;
    // A glob among the members may match the new folder, and cargo refuses a workspace in another.
    if cargo::metadata(root).is_err() || joins && join(root, folder)? {
        manifest.remove("workspace");
        atomic::replace_text(&folder.join("Cargo.toml"), &manifest.to_string())?;
    }
    drop(lock);
    follow::refresh(folder, None)
}

/// Lists a folder among the members of the workspace at `root`, if that is one and lies above it.
fn join(root: &Path, folder: &Path) -> Result<bool> {
    let file = root.join("Cargo.toml");
    let mut manifest = read_toml(&file)?;
    let member = follow::relative(folder, root).filter(|_| folder.starts_with(root));
    let (Some(member), true) = (member, manifest.contains_key("workspace")) else {
        return Ok(false);
    };
    let members = manifest["workspace"]["members"].or_insert(value(Array::new()));
    members.as_array_mut().context("the workspace's `members` is not a list")?.push(member);
    atomic::replace_text(&file, &manifest.to_string()).map(|()| true)
}

/// Adds a target to a project. A file that is there already is adopted.
pub fn add_target(folder: &Path, name: &str, source: &str) -> Result<()> {
    let mut manifest = read_toml(&folder.join("Cargo.toml"))?;
    list_binary(&mut manifest, name, &write_target(folder, name, source)?)?;
    atomic::replace_text(&folder.join("Cargo.toml"), &manifest.to_string())
}

/// Where a new target's source goes.
pub fn target_file(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("fuzz_targets/{name}.rs"))
}

/// Writes a target's source unless there is one, and gives its path in the project.
pub fn write_target(folder: &Path, name: &str, source: &str) -> Result<PathBuf> {
    create_folder(&folder.join("fuzz_targets"))?;
    create_unless_present(&target_file(folder, name), source)
        .map(|()| target_file(Path::new(""), name))
}

/// Adds a binary to a manifest, unless that has it.
pub(super) fn list_binary(manifest: &mut DocumentMut, name: &str, file: &Path) -> Result<()> {
    let listed = (0..).map_while(|index| manifest.get("bin")?.get(index));
    if listed.filter_map(|entry| entry.get("name")?.as_str()).any(|own| own == name) {
        return Ok(());
    }
    let mut entry = Table::from_iter([("name", name), ("path", &file.to_string_lossy())]);
    entry.extend(["test", "doc", "bench"].map(|key| (key, false)));
    let edition = manifest["package"].get("edition").map_or(Some("2015"), Item::as_str);
    if file.starts_with("hunt") && edition.is_some_and(|it| it < "2021") {
        entry.insert("edition", value("2021"));
    }
    match manifest.entry("bin").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(entries) => entries.push(entry),
        inline => inline
            .as_array_mut()
            .context("`bin` in the manifest is not a list")?
            .push(entry.into_inline_table()),
    }
    Ok(())
}

fn create_unless_present(path: &Path, contents: &str) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    atomic::replace(path, contents)
}
