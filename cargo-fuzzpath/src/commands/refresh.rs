//! `refresh`: bring the projects' copies of the harness up to date.

use super::shared::Command;
use crate::base::Outcome;
use crate::project::scaffold::harness;
use crate::project::Location;
use crate::report::{self, Output};
use anyhow::{bail, Result};
use clap::Args;

/// Update the project's copy of the crate that stateful targets use
#[derive(Args)]
pub struct Refresh {
    #[command(flatten)]
    location: Location,
}

impl Command for Refresh {
    fn run(self, out: Output) -> Result<Outcome> {
        let mut projects = self.location.all()?;
        projects.retain(|project| harness::is_wanted_by(&project.folder));
        if projects.is_empty() {
            bail!("there is no copy of the `fuzzpath` crate to refresh\n`cargo fuzzpath add --stateful NAME` makes one.");
        }
        for project in projects {
            let is_changed = harness::refresh(&project.folder)?;
            report::targets::harness_refreshed(out, &harness::folder(&project.folder), is_changed);
        }
        Ok(Outcome::Done)
    }
}
