//! `refresh`: bring the projects' copies of the harness, and their generated tests, up to date.

use super::shared::Command;
use crate::base::Outcome;
use crate::project::scaffold::{cargo_test, harness};
use crate::project::{Location, Project};
use crate::report::{self, Output};
use anyhow::{bail, Result};
use clap::Args;

/// Update the generated test, and the copy of the crate that stateful targets use
#[derive(Args)]
pub struct Refresh {
    #[command(flatten)]
    location: Location,
}

impl Command for Refresh {
    fn run(self, out: Output) -> Result<Outcome> {
        let projects = self.location.all()?;
        let has_copy = |project: &&Project| harness::is_wanted_by(&project.folder);
        if !projects.iter().any(|project| has_copy(&project) || cargo_test::exists(project)) {
            bail!("there is no generated test, and no copy of the `fuzzpath` crate, to refresh\n`cargo fuzzpath keep INPUT` makes the one, and `cargo fuzzpath add --stateful NAME` the other.");
        }
        for project in projects.iter().filter(has_copy) {
            let update = harness::refresh(&project.folder)?;
            report::harness::refreshed(out, &harness::folder(&project.folder), &update);
        }
        for project in projects.iter().filter(|project| cargo_test::exists(project)) {
            match cargo_test::migrate(project)? {
                Some(test) => report::kept::migrated(out, &test),
                None => out.line("The generated test is up to date."),
            }
        }
        Ok(Outcome::Done)
    }
}
