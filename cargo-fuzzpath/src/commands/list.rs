//! `list`: name the targets.

use crate::base::escape::harmless;
use crate::base::Outcome;
use crate::output::{json, stdout};
use crate::project::Location;
use anyhow::Result;
use serde_json::json;

pub fn list(location: &Location) -> Result<Outcome> {
    for project in location.all()? {
        for target in project.targets() {
            let (label, folder) = (target.label(), json::path(&project.folder));
            let package = &project.package;
            let fields = json!({"package": package, "target": target.name, "label": label, "fuzz_dir": folder});
            json::result("target", fields);
            stdout::result(harmless(&label));
        }
    }
    Ok(Outcome::Done)
}
