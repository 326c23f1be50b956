//! Loads the fuzz projects that a command is about.

use super::discovery;
use super::package::Project;
use crate::base::{log, text};
use anyhow::{bail, Result};
use clap::Args;
use std::path::PathBuf;

/// Where to look for fuzz projects.
#[derive(Args, Clone)]
pub struct Location {
    /// The fuzz project's folder [default: the nearest fuzz/]
    #[arg(long, value_name = "DIR")]
    pub fuzz_dir: Option<PathBuf>,
    /// The Cargo.toml of the fuzz package, or of the crate or workspace that has it
    #[arg(long, value_name = "PATH")]
    pub manifest_path: Option<PathBuf>,
}

impl Location {
    /// Where looking starts: beside the manifest that was named, or else in the working directory.
    pub fn start(&self) -> Result<PathBuf> {
        let Some(manifest) = &self.manifest_path else { return Ok(std::env::current_dir()?) };
        if !manifest.ends_with("Cargo.toml") || !manifest.is_file() {
            bail!(
                "there is no manifest at {}\nGive --manifest-path the path of a Cargo.toml.",
                text::path(manifest)
            );
        }
        Ok(std::path::absolute(manifest)?.with_file_name("").canonicalize()?)
    }

    /// The same, but outside any fuzz package.
    pub fn start_in_crate(&self) -> Result<PathBuf> {
        let here = self.start()?;
        let around = discovery::nearest(&here).filter(|project| here.starts_with(project));
        Ok(around.and_then(|project| Some(project.parent()?.to_owned())).unwrap_or(here))
    }

    /// The project that the user named, the nearest at or above the working directory, or else the
    /// workspace's only one. To find a target's project, use `selection::project`.
    pub fn one(&self) -> Result<Project> {
        if let Some(nearest) = self.nearest()? {
            return Ok(nearest);
        }
        match <[Project; 1]>::try_from(self.all()?) {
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
    pub fn nearest(&self) -> Result<Option<Project>> {
        let folder = match &self.fuzz_dir {
            Some(folder) if folder.join("Cargo.toml").is_file() => Some(folder.canonicalize()?),
            Some(folder) => bail!(
                "there is no Cargo.toml in {}\nGive --fuzz-dir the fuzz project's folder, or create one with `cargo fuzzpath init`.",
                text::path(folder)
            ),
            None => discovery::nearest(&self.start()?),
        };
        folder.map(Project::load_nearest).transpose()
    }

    /// The project that the user named, or else all of the workspace's, the nearest first. There is
    /// at least one.
    pub fn all(&self) -> Result<Vec<Project>> {
        let mut all = Vec::from_iter(self.nearest()?);
        if self.fuzz_dir.is_some() {
            return Ok(all);
        }
        let (here, mut has_unreadable) = (self.start()?, false);
        for folder in discovery::in_workspace(&here) {
            if all.iter().all(|known| known.folder != folder) {
                match Project::load(folder) {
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
        Project::tell_apart(&mut all);
        all.iter_mut().for_each(|project| project.is_beside_unreadable = has_unreadable);
        Ok(all)
    }

    /// The projects of a command on "every target". As with cargo, that is the package whose folder
    /// it is typed in, or else all of them.
    pub fn in_scope(&self) -> Result<Vec<Project>> {
        let mut all = self.all()?;
        if self.start()?.starts_with(&all[0].folder) {
            all.truncate(1);
            all[0].is_beside_unreadable = false;
        }
        Ok(all)
    }
}
