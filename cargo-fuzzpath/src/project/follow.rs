//! Keeps a fuzz package in step with the workspace of the crate that it fuzzes.
//!
//! Cargo reads patches, profiles, the resolver and the lock file only at a workspace's root, and a
//! fuzz package is a workspace of its own. They are copied into its files rather than passed to
//! cargo, so that cargo-fuzz and editors see the same build.

use crate::base::{atomic, disk};
use anyhow::Result;
use cargo_metadata::semver::Version;
use std::fs;
use std::path::{Component, Path, PathBuf};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value};

/// Ends each line that was copied. Any other line is the user's, and is left alone.
const MARK: &str = " # follows the workspace";

/// The other settings of a profile are about the files that it makes, and some would undo coverage.
const PROFILE_KEYS: &[&str] = &["opt-level", "debug-assertions", "overflow-checks"];

/// A value, and the keys that lead to it.
type Setting = (Vec<String>, Value);

/// Brings the package in `folder` up to date, if it follows a workspace. `notes` is a build folder,
/// where it is noted which lock file was last taken in.
pub fn refresh(folder: &Path, notes: Option<&Path>) -> Result<()> {
    let file = folder.join("Cargo.toml");
    let _lock = disk::lock(folder);
    let mut manifest = disk::read_toml(&file)?;
    let keys = ["workspace", "metadata", "fuzzpath", "follow"];
    let Some(followed) = get(manifest.as_item(), &keys).and_then(Item::as_str) else {
        return Ok(());
    };
    let root = normalized(&folder.join(followed));
    let theirs = disk::read_toml(&root.join("Cargo.toml"))?;
    let before = manifest.to_string();
    let wanted = settings(&theirs, &root, folder);
    remove_stale(manifest.as_table_mut(), &mut Vec::new(), &wanted);
    wanted.into_iter().for_each(|setting| _ = set(manifest.as_table_mut(), setting));
    if manifest.to_string() != before {
        atomic::replace_text(&file, &manifest.to_string())?;
    }
    take_versions(&root.join("Cargo.lock"), &folder.join("Cargo.lock"), notes)
}

fn get<'a>(item: &'a Item, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(item, |item, key| item.get(key))
}

fn children<'a>(item: &'a Item, keys: &[&str]) -> Vec<(&'a str, &'a Item)> {
    get(item, keys).and_then(Item::as_table_like).into_iter().flat_map(|all| all.iter()).collect()
}

/// What the manifest of the workspace at `root` says that bears on a build in `folder`.
fn settings(manifest: &DocumentMut, root: &Path, folder: &Path) -> Vec<Setting> {
    let manifest = manifest.as_item();
    let mut tables = vec![vec!["replace"]];
    tables.extend(children(manifest, &["patch"]).into_iter().map(|(name, _)| vec!["patch", name]));
    for profile in ["dev", "release"] {
        tables.extend([vec!["profile", profile], vec!["profile", profile, "build-override"]]);
        let packages = children(manifest, &["profile", profile, "package"]).into_iter();
        tables.extend(packages.map(|(name, _)| vec!["profile", profile, "package", name]));
    }
    let mut settings =
        vec![(vec!["workspace".into(), "resolver".into()], resolver(manifest).into())];
    for table in tables {
        for (key, item) in children(manifest, &table) {
            let Ok(mut value) = item.clone().into_value() else { continue };
            if let Some(source) = value.as_inline_table_mut() {
                let path = source.get("path").and_then(Value::as_str);
                let moved = path.and_then(|path| relative(&root.join(path), folder));
                source.extend(moved.map(|path| ("path", path)));
                source.fmt();
            }
            if table[0] != "profile" || PROFILE_KEYS.contains(&key) {
                settings.push((table.iter().chain([&key]).map(|&key| key.into()).collect(), value));
            }
        }
    }
    settings
}

/// The resolver that a root manifest names, or that its edition implies.
pub fn resolver(manifest: &Item) -> &str {
    let string = |keys: &[&str]| get(manifest, keys)?.as_str();
    let inherited =
        || get(manifest, &["package", "edition"]).and(string(&["workspace", "package", "edition"]));
    string(&["workspace", "resolver"]).or(string(&["package", "resolver"])).unwrap_or(match string(
        &["package", "edition"],
    )
    .or_else(inherited)
    {
        None | Some("2015" | "2018") => "1",
        Some("2021") => "2",
        Some(_) => "3",
    })
}

/// The way from a folder to a path, as a manifest writes it.
pub fn relative(path: &Path, from: &Path) -> Option<String> {
    let way = pathdiff::diff_paths(normalized(path), from)?;
    Some(way.to_str().map(|way| if way.is_empty() { "." } else { way })?.to_owned())
}

/// Like cargo, this resolves `..` without following links.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

fn is_copied(item: &Item) -> bool {
    let suffix = item.as_value().and_then(|value| value.decor().suffix()?.as_str());
    suffix.is_some_and(|suffix| suffix.trim() == MARK.trim())
}

fn remove_stale(table: &mut Table, keys: &mut Vec<String>, wanted: &[Setting]) {
    table.retain(|key, item| {
        keys.push(key.to_owned());
        let is_kept = match item.as_table_mut() {
            Some(inner) if !inner.is_empty() => {
                remove_stale(inner, keys, wanted);
                !inner.is_empty()
            }
            _ => !is_copied(item) || wanted.iter().any(|(wanted, _)| wanted == keys),
        };
        keys.pop();
        is_kept
    });
}

fn set(mut table: &mut Table, (keys, value): Setting) -> Option<()> {
    let (last, above) = keys.split_last()?;
    for key in above {
        let mut new = Table::new();
        new.set_implicit(true);
        table = table.entry(key).or_insert(Item::Table(new)).as_table_mut()?;
    }
    let item = table.entry(last).or_insert(Item::None);
    if item.is_none() || is_copied(item) {
        *item = Item::Value(value.decorated(" ", MARK));
    }
    Some(())
}

/// Puts the versions of `theirs` in the lock file `ours`, once after each change to `theirs`. Cargo
/// then drops what is not needed, and moves only the versions that the fuzzer's crates rule out.
fn take_versions(theirs: &Path, ours: &Path, notes: Option<&Path>) -> Result<()> {
    let Ok(contents) = fs::read(theirs) else { return Ok(()) };

    let note = notes.map(|folder| folder.join(format!("lock-{}", disk::fingerprint(ours))));
    // The generated test takes versions too, so the same contents as last time prove nothing.
    let taken = disk::fingerprint((contents, theirs.metadata().and_then(|it| it.modified()).ok()));
    let is_taken = |note: &PathBuf| fs::read_to_string(note).is_ok_and(|noted| noted == taken);
    if ours.exists() && note.as_ref().is_some_and(is_taken) {
        return Ok(());
    }
    let old = if ours.exists() { disk::read_toml(ours)? } else { DocumentMut::new() };
    atomic::replace_text(ours, &merged(disk::read_toml(theirs)?, &old).to_string())?;
    if let (Some(folder), Some(note)) = (notes, note) {
        disk::create_folder(folder)?;
        atomic::replace(&note, taken)?;
    }
    Ok(())
}

/// Their lock file, with those of our downloaded packages that it has no compatible version of.
fn merged(mut theirs: DocumentMut, ours: &DocumentMut) -> DocumentMut {
    let packages = |lock: &DocumentMut| {
        lock.get("package").and_then(Item::as_array_of_tables).cloned().unwrap_or_default()
    };
    let mut all: ArrayOfTables = packages(&theirs);
    let taken: Vec<_> = all.iter().map(family).collect();
    let (mut only_ours, shared): (Vec<_>, Vec<_>) = packages(ours)
        .into_iter()
        .filter(|it| it.contains_key("source"))
        .partition(|it| !taken.contains(&family(it)));
    // Cargo has raised these for the sake of some of ours, and would not again while those are locked.
    let is_lowered = |own: &&Table| {
        all.iter().any(|other| family(other) == family(own) && version(other) < version(own))
    };
    let mut unsettled = Vec::from_iter(shared.iter().filter(is_lowered).map(|it| family(it).0));
    while let Some(name) = unsettled.pop() {
        let needs_it = |it: &mut Table| {
            let needed = it.get("dependencies").and_then(Item::as_array).into_iter().flatten();
            needed.filter_map(Value::as_str).any(|it| it.split(' ').next() == Some(&name))
        };
        unsettled.extend(only_ours.extract_if(.., needs_it).map(|it| family(&it).0));
    }
    for package in only_ours {
        // A new table, since the old one knows its place in the other file.
        all.push(package.into_iter().collect());
    }
    theirs["package"] = Item::ArrayOfTables(all);
    theirs
}

/// A package's name, and the part of its version that compatible ones share.
fn family(package: &Table) -> (String, Vec<String>) {
    let field = |key| package.get(key).and_then(Item::as_str).unwrap_or_default();
    let zeros = field("version").split('.').take_while(|&part| part == "0").count();
    (field("name").into(), field("version").split('.').take(zeros + 1).map(Into::into).collect())
}

fn version(package: &Table) -> Option<Version> {
    package.get("version")?.as_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_package_of_ours_is_let_go_if_it_may_need_a_later_version_than_theirs() {
        let lock = |packages: &[(&str, &str, &str)]| {
            let entry = |(name, version, needed): &(_, _, _)| {
                format!("[[package]]\nname = '{name}'\nversion = '{version}'\nsource = 's'\ndependencies = [{needed}]\n")
            };
            String::from_iter(packages.iter().map(entry)).parse().unwrap()
        };
        let ours = lock(&[
            ("base", "0.2.19", ""),
            ("near", "1.0.0", "'base'"),
            ("far", "1.0.0", "'near 1.0.0'"),
            ("apart", "1.0.0", ""),
        ]);
        let count = |version| {
            super::merged(lock(&[("base", version, "")]), &ours)
                .to_string()
                .matches("name =")
                .count()
        };
        assert_eq!([count("0.2.3"), count("0.2.19"), count("0.2.20")], [2, 4, 4]);
    }
}
