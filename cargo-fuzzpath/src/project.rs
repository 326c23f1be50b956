//! Finds a fuzz project, and knows its targets and folders.

use crate::cli::Location;
use crate::{text, toolchain};
use anyhow::{anyhow, bail, Context, Result};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::path::{Path, PathBuf};

/// A package of fuzz targets.
pub struct Project {
    pub folder: PathBuf,
    /// What the compiler's relative paths start from.
    pub workspace_root: PathBuf,
    pub target_dir: PathBuf,
    /// The targets' names, sorted.
    pub targets: Vec<String>,
}

impl Project {
    /// The project that the user named, or else the nearest at or above the working directory.
    pub fn find(location: &Location) -> Result<Self> {
        let folder = match &location.fuzz_dir {
            Some(folder) if folder.join("Cargo.toml").is_file() => folder.canonicalize()?,
            Some(folder) => bail!(
                "there is no Cargo.toml in {}\nGive --fuzz-dir the fuzz project's folder, or create one with `cargo fuzzpath init`.",
                text::path(folder)
            ),
            None => nearest()?,
        };
        let metadata = metadata(&folder)?;
        let package = package_in(&metadata, &folder).with_context(|| {
            format!(
                "{} holds no package\nGive --fuzz-dir the folder of the package of fuzz targets.",
                text::path(&folder)
            )
        })?;
        if package.metadata["cargo-fuzz"] != true {
            bail!(
                "{} is not a fuzz project\nIf it is meant to be, add `cargo-fuzz = true` under `[package.metadata]` in its Cargo.toml.",
                text::path(&folder)
            );
        }
        let mut targets: Vec<String> = package
            .targets
            .iter()
            .filter(|target| target.is_bin())
            .map(|target| target.name.clone())
            .collect();
        targets.sort();
        Ok(Self {
            folder,
            workspace_root: metadata.workspace_root.into(),
            target_dir: metadata.target_directory.into(),
            targets,
        })
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join("Cargo.toml")
    }

    pub fn corpus(&self, target: &str) -> PathBuf {
        self.folder.join("corpus").join(target)
    }

    pub fn seeds(&self, target: &str) -> PathBuf {
        self.folder.join("seeds").join(target)
    }

    pub fn artifacts(&self, target: &str) -> PathBuf {
        self.folder.join("artifacts").join(target)
    }

    /// The target of this name, if there is one.
    pub fn target_named(&self, name: &Path) -> Option<&str> {
        self.targets.iter().map(String::as_str).find(|&target| name.as_os_str() == target)
    }

    /// The target of this name, or an error that suggests one.
    pub fn require_target(&self, name: &Path) -> Result<&str> {
        self.target_named(name).ok_or_else(|| {
            let name = name.to_string_lossy();
            let guess = self
                .likely_target(&name)
                .map(|guess| format!("Did you mean `{guess}`? "))
                .unwrap_or_default();
            anyhow!("there is no target named `{name}`\n{guess}{}", self.choices())
        })
    }

    /// The target that a misspelt name most likely means.
    pub fn likely_target(&self, name: &str) -> Option<&str> {
        let scored =
            self.targets.iter().map(|target| (strsim::jaro(name, target), target.as_str()));
        scored
            .filter(|&(score, _)| score > 0.75)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, target)| target)
    }

    /// The target to use when none is named.
    pub fn only_target(&self) -> Result<&str> {
        match &self.targets[..] {
            [only] => Ok(only),
            _ => bail!("no target was named\n{}", self.choices()),
        }
    }

    fn choices(&self) -> String {
        if self.targets.is_empty() {
            return "The project has none yet; add one with `cargo fuzzpath add NAME`.".to_owned();
        }
        format!("Name one of: {}", self.targets.join(", "))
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

fn nearest() -> Result<PathBuf> {
    let here = std::env::current_dir()?;
    for folder in here.ancestors() {
        if is_marked_as_fuzz_project(folder) {
            return Ok(folder.to_owned());
        }
        if folder.join("fuzz/Cargo.toml").is_file() {
            return Ok(folder.join("fuzz").canonicalize()?);
        }
    }
    bail!("there is no fuzz project in or above {}\nCreate one with `cargo fuzzpath init`, or name one with --fuzz-dir.", here.display())
}

fn is_marked_as_fuzz_project(folder: &Path) -> bool {
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml"))
        .ok()
        .and_then(|text| text.parse::<toml_edit::DocumentMut>().ok());
    manifest
        .and_then(|manifest| manifest.get("package")?.get("metadata")?.get("cargo-fuzz")?.as_bool())
        == Some(true)
}
