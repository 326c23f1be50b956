//! The user's cargo, and what it knows of a workspace.

use crate::base::text;
use anyhow::{anyhow, Context, Result};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::path::{Path, PathBuf};

/// The cargo that started us, or else the one on the path.
pub fn program() -> Result<PathBuf> {
    let found =
        std::env::var_os("CARGO").map_or_else(|| which::which("cargo"), |cargo| Ok(cargo.into()));
    found.context("cannot find cargo\nInstall Rust, and put its `bin` folder on PATH.")
}

/// What cargo knows of the workspace around a folder, without its dependencies.
pub fn metadata(folder: &Path) -> Result<Metadata> {
    MetadataCommand::new().cargo_path(program()?).current_dir(folder).no_deps().exec().map_err(|error| match error {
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
