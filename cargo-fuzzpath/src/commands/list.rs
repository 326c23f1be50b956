//! `list`: name the targets.

use crate::cli::Location;
use crate::output::{json, text};
use crate::project::Project;
use crate::Outcome;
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
            text::result(text::harmless(&label));
        }
    }
    Ok(Outcome::Done)
}
