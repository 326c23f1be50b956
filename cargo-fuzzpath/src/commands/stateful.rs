//! `add --stateful` and `refresh`: the commands that write the harness into a project.

use crate::cli::Location;
use crate::project::Project;
use crate::{harness, json, scaffold, text, Outcome};
use anyhow::{bail, Result};
use serde_json::json;
use std::ffi::OsStr;

const TEMPLATE: &str = include_str!("../../embedded/templates/stateful.rs");

pub fn add(project: &Project, name: &str, location: &Location) -> Result<Outcome> {
    let is_adopted = scaffold::target_file(&project.folder, name).symlink_metadata().is_ok();
    if harness::add_to(&project.folder)? {
        let copy = text::path(&harness::folder(&project.folder));
        text::result(format_args!(
            "Copied the `fuzzpath` crate to {copy}. Commit it with the target."
        ));
    }
    let source = scaffold::add_target(&project.folder, name, TEMPLATE)?;
    let mut words = ["cargo", "fuzzpath", "run"].map(OsStr::new).to_vec();
    if let Some(folder) = &location.fuzz_dir {
        words.extend(["--fuzz-dir".as_ref(), text::relative(folder).as_os_str()]);
    }
    let (file, run) =
        (text::path(&source), text::command(words.into_iter().chain([name.as_ref()])));
    text::result(match is_adopted {
        true => format!("Added the target `{name}`, keeping the {file} that was there. Run it:"),
        false => {
            format!("Added the target `{name}` in {file}. It is an example that passes. Run it:")
        }
    });
    text::result(format_args!("    {run}"));
    json::result(
        "added",
        json!({
            "target": name,
            "file": json::path(&source),
            "function": null,
            "other_functions": [],
            "command": run,
        }),
    );
    Ok(Outcome::Done)
}

pub fn refresh(location: &Location) -> Result<Outcome> {
    let mut projects = Project::all(location)?;
    projects.retain(|project| harness::is_wanted_by(&project.folder));
    if projects.is_empty() {
        bail!("there is no copy of the `fuzzpath` crate to refresh\n`cargo fuzzpath add --stateful NAME` makes one.");
    }
    for project in projects {
        let (is_changed, copy) =
            (harness::refresh(&project.folder)?, harness::folder(&project.folder));
        text::result(match is_changed {
            true => format!("Refreshed {}.", text::path(&copy)),
            false => format!("{} is up to date.", text::path(&copy)),
        });
        json::result("refreshed", json!({"folder": json::path(&copy), "is_changed": is_changed}));
    }
    Ok(Outcome::Done)
}
