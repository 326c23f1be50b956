//! Finds a fuzz project, and knows its targets and folders.

pub mod api;
mod discovery;
pub mod follow;
pub mod selection;

use crate::base::spelling::did_you_mean;
use crate::base::{disk, log, text};
use crate::cli::Location;
use crate::compile::toolchain;
use anyhow::{anyhow, bail, Context, Result};
use cargo_metadata::{Dependency, Metadata, MetadataCommand, Package, Target};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// A package of fuzz targets.
pub struct Project {
    pub folder: PathBuf,
    /// What the compiler's relative paths start from.
    pub workspace_root: PathBuf,
    pub target_dir: PathBuf,
    /// The targets' names, sorted.
    pub targets: Vec<String>,
    /// The package's name.
    pub package: String,
    /// What the package depends on.
    pub dependencies: Vec<Dependency>,
    /// What cargo knows of each target.
    programs: BTreeMap<String, Target>,
    /// What tells this project from the others: its package's name, or its folder if that is taken.
    qualifier: String,
    /// The targets whose name another project has too.
    shared: Vec<String>,
    /// Whether a bare name means this project's target all the same.
    is_nearest: bool,
    /// Whether the workspace has a fuzz package that was meant too, but that cargo cannot read.
    pub is_beside_unreadable: bool,
}

impl Project {
    /// The project that the user named, the nearest at or above the working directory, or else the
    /// workspace's only one. To find a target's project, use [`crate::project::selection::project`].
    pub fn find(location: &Location) -> Result<Self> {
        if let Some(nearest) = Self::nearest(location)? {
            return Ok(nearest);
        }
        match <[Self; 1]>::try_from(Self::all(location)?) {
            Ok([only]) => Ok(only),
            Err(all) => {
                let folders: Vec<String> = all.iter().map(|one| text::path(&one.folder)).collect();
                bail!(
                    "this workspace has several fuzz projects\nPick one with --fuzz-dir: {}",
                    folders.join(", ")
                )
            }
        }
    }

    /// The project that the user named, or else the nearest at or above the working directory.
    pub fn nearest(location: &Location) -> Result<Option<Self>> {
        let folder = match &location.fuzz_dir {
            Some(folder) if folder.join("Cargo.toml").is_file() => Some(folder.canonicalize()?),
            Some(folder) => bail!(
                "there is no Cargo.toml in {}\nGive --fuzz-dir the fuzz project's folder, or create one with `cargo fuzzpath init`.",
                text::path(folder)
            ),
            None => discovery::nearest(&std::env::current_dir()?),
        };
        Ok(folder.map(Self::load).transpose()?.map(|project| Self { is_nearest: true, ..project }))
    }

    /// The project that the user named, or else all of the workspace's, the nearest first. There is
    /// at least one.
    pub fn all(location: &Location) -> Result<Vec<Self>> {
        let mut all = Vec::from_iter(Self::nearest(location)?);
        if location.fuzz_dir.is_some() {
            return Ok(all);
        }
        let (here, mut has_unreadable) = (std::env::current_dir()?, false);
        for folder in discovery::in_workspace(&here) {
            if all.iter().all(|known| known.folder != folder) {
                match Self::load(folder) {
                    Ok(project) => all.push(project),
                    Err(error) => {
                        log::warning(&format!("a fuzz project is left out: {error}"));
                        has_unreadable = true;
                    }
                }
            }
        }
        if all.is_empty() {
            bail!("there is no fuzz project in or above {}\nCreate one with `cargo fuzzpath init`, or name one with --fuzz-dir.", here.display());
        }
        for index in 0..all.len() {
            let (own, others) = (&all[index], [&all[..index], &all[index + 1..]]);
            let others = || others.into_iter().flatten();
            let is_shared = |name: &&String| others().any(|other| other.targets.contains(name));
            let shared = own.targets.iter().filter(is_shared).cloned().collect();
            if others().any(|other| other.package == own.package) {
                all[index].qualifier = text::path(&own.folder);
            }
            all[index].shared = shared;
            all[index].is_beside_unreadable = has_unreadable;
        }
        Ok(all)
    }

    /// The projects of a command on "every target". As with cargo, that is the package whose folder
    /// it is typed in, or else all of them.
    pub fn in_scope(location: &Location) -> Result<Vec<Self>> {
        let mut all = Self::all(location)?;
        if std::env::current_dir()?.starts_with(&all[0].folder) {
            all.truncate(1);
            all[0].is_beside_unreadable = false;
        }
        Ok(all)
    }

    fn load(folder: PathBuf) -> Result<Self> {
        let metadata = metadata(&folder)?;
        let package = package_in(&metadata, &folder).with_context(|| {
            format!(
                "{} holds no package\nGive --fuzz-dir the folder of the package of fuzz targets.",
                text::path(&folder)
            )
        })?;
        if package.metadata["cargo-fuzz"] != true {
            if let Some(inner) = discovery::nearest(&folder)
                .filter(|inner| *inner != folder && inner.starts_with(&folder))
            {
                bail!(
                    "{} is not a fuzz project\nDid you mean `--fuzz-dir {}`?",
                    text::path(&folder),
                    text::path(&inner)
                );
            }
            bail!(
                "{} is not a fuzz project\nIf it is meant to be, add `cargo-fuzz = true` under `[package.metadata]` in its Cargo.toml.",
                text::path(&folder)
            );
        }
        let programs: BTreeMap<String, Target> = (package.targets.iter())
            .filter(|target| target.is_bin() && !is_ordinary_program(target))
            .map(|target| (target.name.clone(), target.clone()))
            .collect();
        Ok(Self {
            folder,
            package: package.name.to_string(),
            dependencies: package.dependencies.clone(),
            qualifier: package.name.to_string(),
            shared: Vec::new(),
            is_nearest: false,
            is_beside_unreadable: false,
            workspace_root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
            targets: programs.keys().cloned().collect(),
            programs,
        })
    }

    /// The package's `Cargo.toml`.
    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    /// The file that holds a target's `fuzz_target!`.
    pub fn source(&self, target: &str) -> &Path {
        self.programs[target].src_path.as_ref()
    }

    /// The features without which cargo does not build a target.
    pub fn required_features(&self, target: &str) -> &[String] {
        &self.programs[target].required_features
    }

    pub fn corpus(&self, target: &str) -> PathBuf {
        self.folder.join("corpus").join(target)
    }

    pub fn seeds(&self, target: &str) -> PathBuf {
        self.folder.join("seeds").join(target)
    }

    pub fn regressions(&self, target: &str) -> PathBuf {
        self.folder.join("regressions").join(target)
    }

    pub fn artifacts(&self, target: &str) -> PathBuf {
        self.folder.join("artifacts").join(target)
    }

    /// The folders that hold a target's inputs.
    pub fn input_folders(&self, target: &str) -> [PathBuf; 4] {
        [self.artifacts(target), self.corpus(target), self.seeds(target), self.regressions(target)]
    }

    /// Whether a path lies among the inputs of any target, or of one that is gone.
    pub fn is_stored(&self, path: &Path) -> bool {
        let own = self.targets.iter().flat_map(|name| self.input_folders(name));
        own.chain(self.input_folders("")).any(|folder| disk::is_within(path, &folder))
    }

    /// The file for one of a target's reports, unless the user names another.
    pub fn page(&self, target: &str, name: &str) -> PathBuf {
        self.folder.join("coverage").join(target).join(name)
    }

    /// Whether a path lies among any target's seeds or regressions, which only the user changes.
    pub fn is_curated(&self, path: &Path) -> bool {
        let mut folders =
            self.targets.iter().flat_map(|name| [self.seeds(name), self.regressions(name)]);
        folders.any(|folder| disk::is_within(path, &folder))
    }

    /// Whether another project has a target of this name.
    pub fn is_shared(&self, target: &str) -> bool {
        self.shared.iter().any(|shared| shared == target)
    }

    /// How the user names a target from the working directory: `NAME`, or `PACKAGE::NAME` when
    /// another project has that name too.
    pub fn label(&self, target: &str) -> String {
        match self.is_shared(target) && !self.is_nearest {
            true => format!("{}::{target}", self.qualifier),
            false => target.to_owned(),
        }
    }

    /// The target of this name, bare or qualified, if there is one.
    pub fn target_named(&self, name: &Path) -> Option<&str> {
        let name = match name.to_str()?.rsplit_once("::") {
            Some((owner, name)) if owner == self.qualifier || owner == self.package => name,
            _ => name.to_str()?,
        };
        self.targets.iter().map(String::as_str).find(|&target| name == target)
    }

    /// The target of this name, or an error that suggests one.
    pub fn require_target(&self, name: &Path) -> Result<&str> {
        self.target_named(name).ok_or_else(|| no_such_target(std::slice::from_ref(self), name))
    }

    /// The target to use when none is named.
    pub fn only_target(&self) -> Result<&str> {
        match &self.targets[..] {
            [only] => Ok(only),
            _ => Err(no_target_named(std::slice::from_ref(self))),
        }
    }
}

/// A fuzz package may also hold programs with a `main`, such as one that makes seeds.
fn is_ordinary_program(target: &Target) -> bool {
    std::fs::read_to_string(&target.src_path).is_ok_and(|source| {
        source.contains("fn main(")
            && !source.contains("no_main")
            && !source.contains("fuzz_target")
    })
}

/// The label of every target of these projects.
pub fn labels(projects: &[Project]) -> Vec<String> {
    projects.iter().flat_map(|one| one.targets.iter().map(|target| one.label(target))).collect()
}

/// The error for a name that none of these projects has.
pub fn no_such_target(projects: &[Project], name: &Path) -> anyhow::Error {
    let (name, labels) = (name.to_string_lossy(), labels(projects));
    let guess = did_you_mean(&name, labels.iter().map(String::as_str));
    anyhow!("there is no target named `{name}`\n{guess}{}", choices(projects))
}

/// The error for a command that needs a target's name.
pub fn no_target_named(projects: &[Project]) -> anyhow::Error {
    anyhow!("no target was named\n{}", choices(projects))
}

fn choices(projects: &[Project]) -> String {
    match labels(projects).join(", ") {
        none if none.is_empty() => {
            "The project has none yet; add one with `cargo fuzzpath add NAME`.".to_owned()
        }
        labels => format!("Name one of: {labels}"),
    }
}

/// What cargo knows of the workspace around a folder, without its dependencies.
pub fn metadata(folder: &Path) -> Result<Metadata> {
    MetadataCommand::new().cargo_path(toolchain::cargo()?).current_dir(folder).no_deps().exec().map_err(|error| match error {
        cargo_metadata::Error::CargoMetadata { stderr } => {
            anyhow!("cargo cannot read the project in {}\n{}\nCheck that `cargo build` works there.", text::path(folder), stderr.trim_end())
        }
        other => other.into(),
    })
}

/// The package whose manifest is in this folder.
pub fn package_in<'a>(metadata: &'a Metadata, folder: &Path) -> Option<&'a Package> {
    let is_here = |package: &&Package| {
        package.manifest_path.parent().and_then(|own| own.canonicalize().ok()).as_deref()
            == Some(folder)
    };
    metadata.packages.iter().find(is_here)
}
