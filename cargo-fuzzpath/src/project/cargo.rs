//! The user's cargo, and what it knows of a workspace.

use crate::base::text;
use anyhow::{anyhow, Context, Result};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use clap::Args;
use std::path::{Path, PathBuf};

/// What cargo may not do.
#[derive(Args, Clone, Copy, Default)]
pub struct CargoFlags {
    /// Fail if the lock file would have to change
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// Both --locked and --offline
    #[arg(long)]
    frozen: bool,
}

impl CargoFlags {
    /// Whether the lock file and the manifest must stay as they are.
    pub fn is_locked(self) -> bool {
        self.locked || self.frozen
    }

    /// The same for a package of our own, whose lock file is nobody's concern.
    pub fn unlocked(self) -> Self {
        Self { offline: self.is_offline(), ..Self::default() }
    }

    /// Whether nothing may be downloaded.
    pub fn is_offline(self) -> bool {
        self.offline || self.frozen
    }

    /// The words that tell cargo the same, or this tool.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let all =
            [("--locked", self.locked), ("--offline", self.offline), ("--frozen", self.frozen)];
        all.into_iter().filter_map(|(word, is_on)| is_on.then_some(word))
    }
}

/// The cargo that started us, or else the one on the path.
pub fn program() -> Result<PathBuf> {
    let found =
        std::env::var_os("CARGO").map_or_else(|| which::which("cargo"), |cargo| Ok(cargo.into()));
    found.context("cannot find cargo\nInstall Rust, and put its `bin` folder on PATH.")
}

/// What cargo knows of the workspace around a folder, without its dependencies. This needs
/// neither the lock file nor the network.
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
