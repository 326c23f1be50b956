//! Writes new projects and targets from the templates. Nothing is ever overwritten.

use crate::text;
use anyhow::{bail, Context, Result};
use cargo_metadata::Package;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use toml_edit::{value, ArrayOfTables, DocumentMut, InlineTable, Item, Table};

const MANIFEST: &str = include_str!("../embedded/templates/manifest.toml");
const GITIGNORE: &str = include_str!("../embedded/templates/gitignore");
const TARGET: &str = include_str!("../embedded/templates/target.rs");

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

/// Creates a project for `package` with one target, and returns that target's file.
pub fn create_project(folder: &Path, package: &Package, target: &str) -> Result<PathBuf> {
    create_folder(folder)?;
    let package_folder =
        package.manifest_path.parent().context("the package has no folder")?.canonicalize()?;
    let path = pathdiff::diff_paths(package_folder, folder.canonicalize()?)
        .context("cannot reach the package from there")?;
    let mut manifest: DocumentMut = MANIFEST.parse()?;
    manifest["package"]["name"] = value(format!("{}-fuzz", package.name));
    manifest["package"]["edition"] =
        value(package.edition.max(cargo_metadata::Edition::E2018).as_str());
    manifest["dependencies"][package.name.as_str()] =
        value(InlineTable::from_iter([("path", &*path.to_string_lossy())]));
    create_unless_present(&folder.join(".gitignore"), GITIGNORE)?;
    write_target(folder, manifest, target)
}

/// Adds a target to a project, and returns its file. A file that is there already is adopted.
pub fn add_target(folder: &Path, name: &str) -> Result<PathBuf> {
    write_target(folder, fs::read_to_string(folder.join("Cargo.toml"))?.parse()?, name)
}

fn write_target(folder: &Path, mut manifest: DocumentMut, name: &str) -> Result<PathBuf> {
    let source = format!("fuzz_targets/{name}.rs");
    let mut entry = Table::from_iter([("name", name), ("path", &source)]);
    entry.extend(["test", "doc", "bench"].map(|key| (key, false)));
    match manifest.entry("bin").or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
        Item::ArrayOfTables(entries) => entries.push(entry),
        inline => inline
            .as_array_mut()
            .context("`bin` in the manifest is not a list")?
            .push(entry.into_inline_table()),
    }
    create_folder(&folder.join("fuzz_targets"))?;
    create_unless_present(&folder.join(&source), TARGET)?;
    replace(&folder.join("Cargo.toml"), &manifest.to_string())?;
    Ok(folder.join(source))
}

/// Creates a folder and those above it.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))
}

fn create_unless_present(path: &Path, contents: &str) -> Result<()> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    replace(path, contents)
}

/// Writes a file atomically, through a link if it is one, and keeps its permissions.
fn replace(path: &Path, contents: &str) -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let permissions =
        path.metadata().map_or(fs::Permissions::from_mode(0o666), |old| old.permissions());
    let write = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(contents.as_bytes())?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().with_context(|| cannot_write(&path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}\nCheck the permissions and the free space there.", text::path(path))
}
