//! A copy of an earlier version of a crate, which can be linked beside today's.

use super::api::Library;
use super::cargo::{self, CargoFlags};
use super::revision::{manifests, Revision, Tree};
use crate::base::{atomic, disk, log};
use anyhow::{anyhow, bail, Context, Result};
use cargo_metadata::semver::Version;
use cargo_metadata::{MetadataCommand, Package};
use std::fs;
use std::path::{Path, PathBuf};
use toml_edit::{value, DocumentMut, Item};
use walkdir::WalkDir;

/// Ends the version of each package in a copy. A lock file has no room for two at different paths with one version.
const SUFFIX: &str = "fuzzpath-earlier";

/// That copy.
pub struct Earlier {
    /// As the user typed it.
    pub name: String,
    /// With the name in code and the features that today's has.
    pub library: Library,
    /// What its results may hold in the place of today's, and today's.
    pub same: Vec<(String, String)>,
}

impl Earlier {
    /// The version of a library that a word names: a published one, or else a git revision.
    pub fn find(
        name: &str,
        (package, today): (&Package, &Library),
        builds: &Path,
        flags: CargoFlags,
    ) -> Result<Self> {
        let of_git = || {
            let revision = Revision::find(name, &today.folder)?;
            let tree = Tree::edited(&revision, builds, Some(set_apart))?;
            let folder =
                tree.counterpart(&today.folder).filter(|it| it.join("Cargo.toml").exists());
            let root = tree.counterpart(&today.workspace_root).unwrap_or(tree.folder.clone());
            anyhow::Ok((folder.unwrap_or(root), (tree.folder, revision.root().to_owned())))
        };
        let (folder, roots) = match Version::parse(name) {
            Ok(version) => match published(package, &version, builds, flags) {
                Ok(folder) => (folder.clone(), (folder, today.folder.clone())),
                Err(error) => of_git().map_err(|_| error)?,
            },
            Err(_) => of_git().map_err(|error| {
                anyhow!("{error:#}\nA published version has three numbers, as in 2.1.0.")
            })?,
        };
        let lacks = || {
            format!(
                "{name} has no library `{}`\nName a later revision, or another member with -p.",
                package.name
            )
        };
        let workspace = folder
            .join("Cargo.toml")
            .exists()
            .then(|| cargo::metadata(&folder))
            .with_context(lacks)??;
        let own =
            workspace.packages.iter().find(|it| it.name == package.name).with_context(lacks)?;
        let mut library = Library::of(&workspace, own, None).with_context(lacks)?;
        library.features = library
            .feature_names()
            .filter(|it| today.features.contains(*it))
            .map(String::from)
            .collect();
        (library.name, library.target_dir) = (today.name.clone(), today.target_dir.clone());
        library.has_default_features = today.has_default_features;
        let [from, to] = [roots.0, roots.1].map(|it| it.to_string_lossy().into_owned());
        let same = vec![
            (from, to),
            (format!("+{SUFFIX}"), String::new()),
            (format!(".{SUFFIX}"), String::new()),
        ];
        Ok(Self { name: name.to_owned(), library, same })
    }
}

fn set_apart(manifest: &mut DocumentMut) {
    let mark = |version: &mut Item| {
        let marked = version
            .as_str()
            .map(|it| format!("{it}{}{SUFFIX}", if it.contains('+') { '.' } else { '+' }));
        marked.into_iter().for_each(|it| *version = value(it));
    };
    if let Some(package) = manifest.get_mut("package").and_then(Item::as_table_like_mut) {
        mark(package.entry("version").or_insert(value("0.0.0")));
    }
    let shared = manifest
        .get_mut("workspace")
        .and_then(|it| it.as_table_like_mut()?.get_mut("package")?.as_table_like_mut());
    shared.and_then(|it| it.get_mut("version")).into_iter().for_each(mark);
}

/// Has cargo download a version, and gives the folder of a copy. Cargo would take no second version that is
/// compatible with today's from the registry itself.
fn published(
    package: &Package,
    version: &Version,
    builds: &Path,
    flags: CargoFlags,
) -> Result<PathBuf> {
    let (name, shelf) = (package.name.as_str(), Tree::shelf(builds)?);
    let (folder, _lock) = (shelf.join(format!("{name}-{version}")), disk::lock(&shelf));
    if folder.exists() {
        return Ok(folder);
    }
    log::note(format_args!("Fetching {name} {version}"));
    let (asker, copy) = (tempfile::tempdir_in(&shelf)?, tempfile::tempdir_in(&shelf)?);
    let mut manifest: DocumentMut =
        "package.name = \"fuzzpath-asker\"\nlib.path = \"lib.rs\"\n[workspace]\n[dependencies]\n"
            .parse()?;
    manifest["dependencies"][name]["version"] = value(format!("={version}"));
    if let Some([registry]) = package.publish.as_deref().filter(|it| *it != ["crates-io"]) {
        manifest["dependencies"][name]["registry"] = value(registry);
    }
    atomic::replace_text(&asker.path().join("Cargo.toml"), &manifest.to_string())?;
    let mut command = MetadataCommand::new();
    command.cargo_path(cargo::program()?).manifest_path(asker.path().join("Cargo.toml"));
    let all = match command
        .other_options(Vec::from_iter(flags.unlocked().words().map(String::from)))
        .exec()
    {
        Ok(metadata) => metadata.packages,
        Err(cargo_metadata::Error::CargoMetadata { stderr }) => {
            let cause = stderr.lines().find_map(|it| it.strip_prefix("error: ")).unwrap_or(&stderr);
            bail!("cannot get {name} {version}: {cause}\nName a version that is published and not yanked, or a git revision.")
        }
        Err(other) => return Err(other.into()),
    };
    let own =
        all.iter().find(|it| it.name == package.name && it.version.cmp_precedence(version).is_eq());
    let source = own.and_then(|it| it.manifest_path.parent()).context("cargo did not fetch it")?;
    for entry in WalkDir::new(source).into_iter().flatten() {
        let goal = copy.path().join(entry.path().strip_prefix(source)?);
        match entry.file_type().is_dir() {
            true => disk::create_folder(&goal)?,
            false => {
                _ = fs::copy(entry.path(), &goal).with_context(|| disk::cannot_write(&goal))?
            }
        }
    }
    manifests::edit_all(copy.path(), |_, manifest| set_apart(manifest))?;
    fs::rename(copy.path(), &folder).with_context(|| disk::cannot_write(&folder)).map(|()| folder)
}
