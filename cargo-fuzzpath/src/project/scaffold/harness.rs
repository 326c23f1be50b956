//! A project's copy of the `fuzzpath` crate. It is on no registry, and a fresh clone must build.

use super::copies::{self, Original, Update};
use crate::base::{atomic, disk, text};
use crate::project::follow;
use anyhow::{bail, Context, Result};
use include_dir::{include_dir, Dir, File};
use std::path::{Path, PathBuf};
use toml_edit::{table, value, Array, DocumentMut, InlineTable, Item, Value};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/embedded/harness");
const MANIFEST: &str = include_str!("../../../embedded/harness.toml");

/// The crate's name, and its folder in a project.
pub const NAME: &str = "fuzzpath";
/// The files that the runtime compiles too, and the folders whose scripts and texts this tool reads.
const FIXED: [&str; 4] = ["format.rs", "interface.rs", "hunt", "text"];
/// The first line of a copy's manifest. A folder without it is never written to.
const MARK: &str =
    "# A copy that `cargo fuzzpath refresh` replaces. Commit it, and do not edit it.";

/// Where a project keeps its copy.
pub fn folder(project: &Path) -> PathBuf {
    project.join(NAME)
}

/// Whether a project has a copy that this tool made.
fn is_in(project: &Path) -> bool {
    is_copy(&folder(project).join("Cargo.toml"))
}

/// Whether it has one that would take a text for random steps.
pub fn cannot_read_text(project: &Path) -> bool {
    is_in(project) && !folder(project).join("src/text").exists()
}

/// Whether a manifest is that of such a copy.
pub fn is_copy(manifest: &Path) -> bool {
    disk::read_text(manifest).is_ok_and(|it| it.contains(MARK))
}

/// Makes a project depend on the crate, unless it does. Gives nothing if no copy was made.
pub fn add_to(project: &Path) -> Result<Option<Update>> {
    let mut manifest = read_manifest(project)?;
    let dependency = manifest.get("dependencies").and_then(|all| all.get(NAME));
    let is_copy =
        dependency.is_none_or(|it| it.get("path").and_then(|it| it.as_str()) == Some(NAME));
    let (is_listed, is_present) =
        (dependency.is_some(), folder(project).symlink_metadata().is_ok());
    if is_listed && (is_present || !is_copy) {
        return Ok(None);
    }
    if is_present && !is_in(project) {
        bail!(
            "{} is in the way of the harness\nRename it, and run this command again.",
            text::path(&folder(project))
        );
    }
    if !is_listed {
        manifest.entry("dependencies").or_insert(table())[NAME] =
            value(InlineTable::from_iter([("path", NAME)]));
    }
    // As a member, it would bring shuttle and all that shuttle needs into the lock file.
    if let Some(workspace) = manifest.get_mut("workspace") {
        let members = workspace.as_table_like_mut().and_then(|it| it.get_mut("members"));
        members
            .and_then(Item::as_array_mut)
            .into_iter()
            .for_each(|it| it.retain(|it| !is_root(it)));
        let excluded = workspace["exclude"].or_insert(value(Array::new()));
        let excluded =
            excluded.as_array_mut().context("the workspace's `exclude` is not a list")?;
        if !excluded.iter().any(is_copy_folder) {
            excluded.push(NAME);
        }
    }
    let update = write(project, &manifest)?;
    atomic::replace_text(&project.join("Cargo.toml"), &manifest.to_string()).map(|()| Some(update))
}

/// As `add_to`, and a copy that is there is brought up to date. The caller holds the project's lock.
pub(super) fn provide(project: &Path) -> Result<Option<Update>> {
    match add_to(project)? {
        None if is_in(project) => {
            Ok(Some(write(project, &read_manifest(project)?)?).filter(|it| it.is_changed))
        }
        update => Ok(update),
    }
}

/// Brings a project's copy up to date, or restores it.
pub fn refresh(project: &Path) -> Result<Update> {
    let _lock = disk::lock(project);
    if !is_in(project) && folder(project).symlink_metadata().is_ok() {
        bail!(
            "{} is not a copy that this tool made\nMove it away, and run this command again.",
            text::path(&folder(project))
        );
    }
    write(project, &read_manifest(project)?)
}

/// Whether a project has a copy, or has lost the one that it depends on.
pub fn is_wanted_by(project: &Path) -> bool {
    let path = |manifest: DocumentMut| {
        Some(manifest.get("dependencies")?.get(NAME)?.get("path")?.as_str()? == NAME)
    };
    is_in(project) || read_manifest(project).ok().and_then(path) == Some(true)
}

fn read_manifest(project: &Path) -> Result<DocumentMut> {
    disk::read_toml(&project.join("Cargo.toml"))
}

fn is_excluded(manifest: &DocumentMut) -> bool {
    let has = |list: &str, test: fn(&Value) -> bool| {
        let list = manifest.get("workspace").and_then(|it| it.get(list)?.as_array());
        list.is_some_and(|list| list.iter().any(test))
    };
    has("exclude", is_copy_folder) && !has("members", is_root)
}

fn is_copy_folder(entry: &Value) -> bool {
    entry.as_str() == Some(NAME)
}

/// The root package is a member anyway, and cargo excludes nothing below a member that is listed.
fn is_root(member: &Value) -> bool {
    matches!(member.as_str(), Some("." | "./"))
}

fn files_below<'a>(folder: &Dir<'a>) -> Vec<&'a File<'a>> {
    folder.files().chain(folder.dirs().flat_map(files_below)).collect()
}

fn write(project: &Path, manifest: &DocumentMut) -> Result<Update> {
    let text = &own_manifest(manifest)?;
    let mut files = vec![Original { name: "Cargo.toml".into(), text, is_fixed: false }];
    files.extend(files_below(&SOURCES).into_iter().map(|file| Original {
        name: format!("src/{}", file.path().display()),
        text: file.contents_utf8().unwrap_or_default(),
        is_fixed: FIXED.iter().any(|name| file.path().starts_with(name)),
    }));
    copies::update(&folder(project), &files)
}

/// The crate's manifest, without what only its tests need, for a project that has this one.
fn own_manifest(project: &DocumentMut) -> Result<String> {
    let mut manifest: DocumentMut = MANIFEST.parse()?;
    manifest.remove("dev-dependencies");
    manifest["package"].as_table_mut().context("the harness has no package")?.decor_mut().clear();
    manifest["lib"] = table();
    manifest["lib"]["test"] = value(false);
    manifest["lib"]["doctest"] = value(false);
    // The first resolver turns on a dependency's features whatever its `cfg` says.
    if !project.contains_key("workspace") || follow::resolver(project.as_item()) == "1" {
        manifest.remove("target");
        manifest["features"]["shuttle"] = value(Array::from_iter(["dep:shuttle"]));
    }
    if is_excluded(project) {
        manifest["workspace"] = table();
    }
    Ok(format!("{MARK}\n{manifest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sanitizers_feature_is_asked_for_only_where_cargo_can_keep_it_to_that_build() {
        for (resolver, is_asked) in [("1", false), ("2", true)] {
            let project = format!("[workspace]\nresolver = '{resolver}'").parse().unwrap();
            assert_eq!(own_manifest(&project).unwrap().contains("corosensei"), is_asked);
        }
    }
}
