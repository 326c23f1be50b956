//! `add`: add a target to a project.

use super::shared::{read_api, Command};
use crate::base::{disk, Outcome};
use crate::project::scaffold::draft::{Dialect, Draft};
use crate::project::scaffold::{self, crates, harness};
use crate::project::{cargo, Location};
use crate::report::{self, Output};
use anyhow::{bail, Context, Result};
use clap::Args;
use std::fs;

/// Add a fuzz target
#[derive(Args)]
pub struct Add {
    /// The new target's name
    name: String,
    /// The function to call, such as `Version::parse` [default: the likeliest that has no target]
    #[arg(long, value_name = "PATH")]
    function: Option<String>,
    /// Write an example that runs a sequence of steps against a model
    #[arg(long, conflicts_with = "function")]
    stateful: bool,
    #[command(flatten)]
    location: Location,
}

impl Command for Add {
    fn run(self, out: Output) -> Result<Outcome> {
        let (project, name) = (self.location.one()?, &self.name);
        scaffold::check_name(name)?;
        let _lock = disk::lock(&project.folder);
        let workspace = cargo::metadata(&project.folder)?;
        let package =
            cargo::package_in(&workspace, &project.folder).context("the project is gone")?;
        if package.targets.iter().any(|target| target.is_bin() && target.name == *name) {
            bail!("there is a target named `{name}` already\nPick another name.");
        }
        let draft = if self.stateful {
            if let Some(update) = harness::add_to(&project.folder)? {
                report::harness::copied(out, &harness::folder(&project.folder), &update);
            }
            Draft::stateful(&project.folder, name)
        } else {
            let sources =
                package.targets.iter().flat_map(|target| fs::read_to_string(&target.src_path));
            let (libraries, others) =
                (crates::fuzzed_libraries(package, &project.folder), Vec::from_iter(sources));
            Draft::new(
                &project.folder,
                name,
                &libraries,
                read_api,
                self.function.as_deref(),
                &others,
            )?
        };
        scaffold::add_target(&project.folder, name, &draft.source(Dialect::of(package)))?;
        let elsewhere = self.location.manifest_path.as_ref().map(|_| &project.folder);
        report::targets::added(
            out,
            &draft,
            name,
            self.location.fuzz_dir.as_ref().or(elsewhere).map(AsRef::as_ref),
        );
        Ok(Outcome::Done)
    }
}
