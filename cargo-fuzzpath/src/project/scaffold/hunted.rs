//! Makes a fuzz package ready for the program that `hunt` has written in it.

use super::copies::Update;
use super::{harness, skeleton};
use crate::base::{atomic, disk, text};
use crate::project::api::{Library, HELPERS};
use crate::project::follow;
use crate::project::hunt::Program;
use crate::project::location::Location;
use crate::project::package::{Project, EARLIER};
use anyhow::{bail, Context, Result};
use cargo_metadata::Dependency;
use std::path::{Path, PathBuf};
use toml_edit::{table, value, Array, Item};

/// The folder of the fuzz package for a library's targets, and how that depends on the library. Unless
/// one is `named`, it is the one that has them, or else the library's `fuzz`.
pub fn home(
    library: &Library,
    named: Option<PathBuf>,
    projects: &[Project],
) -> Result<(PathBuf, Option<Dependency>)> {
    let has_them = |project: &&Project| Program::of(&project.folder, library).main().exists();
    let folder = named.or(projects.iter().find(has_them).map(|it| it.folder.clone()));
    let folder = folder.unwrap_or_else(|| library.folder.join("fuzz"));
    let folder = folder.canonicalize().unwrap_or(folder);
    if !folder.join("Cargo.toml").exists() {
        return Ok((folder, None));
    }
    let project = Location { fuzz_dir: Some(folder.clone()), manifest_path: None }.one()?;
    let engine = project.dependencies.iter().find(|it| it.name == "libfuzzer-sys");
    if !engine.is_some_and(|it| {
        it.req.comparators.first().is_none_or(|it| it.major > 0 || it.minor >= Some(4))
    }) {
        bail!(
            "{} does not depend on libfuzzer-sys 0.4, which the targets need\nWrite `libfuzzer-sys = \"0.4\"` there, or name another folder with --fuzz-dir.",
            text::path(&project.manifest())
        );
    }
    let is_it = |it: &Dependency| {
        it.path.as_ref().and_then(|it| it.canonicalize().ok()).as_ref() == Some(&library.folder)
    };
    Ok((folder, project.dependencies.into_iter().find(is_it)))
}

/// Lists the program and all that it depends on, and brings the harness up to date.
pub fn register(project: &Path, library: &Library, program: &Program) -> Result<Option<Update>> {
    let (file, _lock) = (project.join("Cargo.toml"), disk::lock(project));
    let mut manifest = disk::read_toml(&file)?;
    let way =
        follow::relative(&library.folder, project).context("cannot reach the crate from there")?;
    let dependencies = manifest.entry("dependencies").or_insert(table()).as_table_like_mut();
    let dependencies = dependencies
        .with_context(|| format!("`dependencies` in {} is not a table", text::path(&file)))?;
    let wanted = library.entry(&way);
    match dependencies.get_mut(&library.key).and_then(Item::as_table_like_mut) {
        Some(entry) => {
            let count =
                |it: Option<&toml_edit::Value>| it.map(|it| it.as_array().map(|all| all.len()));
            for key in ["features", "default-features"] {
                let is_other =
                    count(entry.get(key).and_then(Item::as_value)) < count(wanted.get(key));
                wanted
                    .get(key)
                    .filter(|_| is_other)
                    .map(|new| entry.insert(key, value(new.clone())));
            }
        }
        None => _ = dependencies.insert(&library.key, value(wanted)),
    }
    for name in HELPERS.into_iter().filter(|name| program.mentions(&format!("{name}::"))) {
        dependencies.entry(name).or_insert(value("1"));
    }
    skeleton::list_binary(&mut manifest, &program.name, program.main().strip_prefix(project)?)?;
    atomic::replace_text(&file, &manifest.to_string())?;
    harness::provide(project)
}

/// Has a package that `register` has made ready depend on an earlier version of its library too.
pub fn register_earlier(project: &Path, earlier: &Library) -> Result<()> {
    let (file, _lock) = (project.join("Cargo.toml"), disk::lock(project));
    let mut manifest = disk::read_toml(&file)?;
    let mut entry = earlier.entry(&earlier.folder.to_string_lossy());
    entry.insert("package", (&earlier.package).into());
    manifest["dependencies"][EARLIER] = value(entry);
    manifest["dependencies"][harness::NAME]["features"] = value(Array::from_iter(["comparison"]));
    // Memory errors are for a plain hunt to find.
    manifest["package"]["metadata"]["fuzzpath"]["sanitizer"] = value("none");
    atomic::replace_text(&file, &manifest.to_string())
}
