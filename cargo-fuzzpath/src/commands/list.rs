//! `list`: name the targets.

use crate::base::escape::harmless;
use crate::base::Outcome;
use crate::cli::Location;
use crate::output::{json, stdout};
use crate::project::Project;
use anyhow::Result;
use serde_json::json;

pub fn list(location: &Location) -> Result<Outcome> {
    for project in Project::all(location)? {
        for target in &project.targets {
            let (label, folder) = (project.label(target), json::path(&project.folder));
            let package = &project.package;
            let fields =
                json!({"package": package, "target": target, "label": label, "fuzz_dir": folder});
            json::result("target", fields);
            stdout::result(harmless(&label));
        }
    }
    Ok(Outcome::Done)
}
