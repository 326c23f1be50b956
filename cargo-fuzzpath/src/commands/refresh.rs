//! `refresh`: bring the projects' copies of the harness up to date.

use crate::base::{text, Outcome};
use crate::output::{json, stdout};
use crate::project::scaffold::harness;
use crate::project::Location;
use anyhow::{bail, Result};
use serde_json::json;

pub fn refresh(location: &Location) -> Result<Outcome> {
    let mut projects = location.all()?;
    projects.retain(|project| harness::is_wanted_by(&project.folder));
    if projects.is_empty() {
        bail!("there is no copy of the `fuzzpath` crate to refresh\n`cargo fuzzpath add --stateful NAME` makes one.");
    }
    for project in projects {
        let (is_changed, copy) =
            (harness::refresh(&project.folder)?, harness::folder(&project.folder));
        stdout::result(match is_changed {
            true => format!("Refreshed {}.", text::path(&copy)),
            false => format!("{} is up to date.", text::path(&copy)),
        });
        json::result("refreshed", json!({"folder": json::path(&copy), "is_changed": is_changed}));
    }
    Ok(Outcome::Done)
}
