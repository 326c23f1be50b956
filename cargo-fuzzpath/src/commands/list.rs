//! `list`: name the targets.

use super::shared::Command;
use crate::base::Outcome;
use crate::project::cargo::CargoFlags;
use crate::project::Location;
use crate::report::{self, Output};
use anyhow::Result;
use clap::Args;

/// List the fuzz targets
#[derive(Args)]
#[command(alias = "ls")]
pub struct List {
    #[command(flatten)]
    location: Location,
    // Listing keeps to them all.
    #[command(flatten)]
    _cargo: CargoFlags,
}

impl Command for List {
    fn run(self, out: Output) -> Result<Outcome> {
        for project in self.location.all()? {
            project.targets().for_each(|target| report::targets::listed(out, target));
        }
        Ok(Outcome::Done)
    }
}
