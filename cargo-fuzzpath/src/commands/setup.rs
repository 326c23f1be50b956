//! `list` and `build`: the commands that run no target.

use crate::cli::{Build, Location};
use crate::project::Project;
use crate::{compile, export, json, selection, text, Outcome};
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

pub fn build(arguments: &Build) -> Result<Outcome> {
    let name = arguments.target.as_deref();
    for (project, target) in selection::projects(&arguments.build.location, name)? {
        for (target, binary) in compile::build(&project, target.as_deref(), &arguments.build)? {
            let mut fields = json!({"package": project.package, "target": target});
            let binary = match &arguments.out {
                Some(out) => {
                    let files = export::target(&project, &target, &binary, out)?;
                    fields["options"] = json::path(&files.options);
                    fields["dictionary"] = files.dictionary.as_deref().map(json::path).into();
                    fields["seed_archive"] = files.seed_archive.as_deref().map(json::path).into();
                    std::path::absolute(files.binary)?
                }
                None => binary,
            };
            fields["binary"] = json::path(&binary);
            json::result("built", fields);
            text::result(binary.display());
        }
    }
    Ok(Outcome::Done)
}
