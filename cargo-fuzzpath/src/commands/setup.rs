//! `list` and `build`: the commands that run no target.

use crate::cli::{Build, Location};
use crate::project::Project;
use crate::{compile, json, selection, text, Outcome};
use anyhow::Result;
use serde_json::json;

pub fn list(location: &Location) -> Result<Outcome> {
    for project in Project::all(location)? {
        for target in &project.targets {
            let (label, folder) = (project.label(target), json::path(&project.folder));
            json::result("target", json!({"target": target, "label": label, "fuzz_dir": folder}));
            text::result(label);
        }
    }
    Ok(Outcome::Done)
}

pub fn build(arguments: &Build) -> Result<Outcome> {
    let name = arguments.target.as_deref();
    for project in selection::projects(&arguments.build.location, name)? {
        let target = name.map(|name| project.require_target(name.as_ref())).transpose()?;
        for (target, binary) in compile::build(&project, target, &arguments.build)? {
            json::result("built", json!({"target": target, "binary": json::path(&binary)}));
            text::result(binary.display());
        }
    }
    Ok(Outcome::Done)
}
