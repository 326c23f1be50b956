//! `build`: build targets, and say where their binaries are.

mod export;

use crate::base::Outcome;
use crate::cli::Build;
use crate::compile::{self, Purpose};
use crate::output::{json, stdout};
use crate::project::selection;
use anyhow::Result;
use serde_json::json;

pub fn build(arguments: &Build) -> Result<Outcome> {
    let name = arguments.target.as_deref();
    for selected in selection::one_or_all(&arguments.build.location, name)? {
        let (project, targets) = (&selected.project, selected.targets());
        for built in compile::build(project, &targets, &arguments.build, Purpose::Fuzz)? {
            let mut fields = json!({"package": project.package, "target": built.target.name});
            let binary = match &arguments.out {
                Some(out) => {
                    let files = export::target(&built, out)?;
                    fields["options"] = json::path(&files.options);
                    fields["dictionary"] = files.dictionary.as_deref().map(json::path).into();
                    fields["seed_archive"] = files.seed_archive.as_deref().map(json::path).into();
                    std::path::absolute(files.binary)?
                }
                None => built.binary.path().to_owned(),
            };
            fields["binary"] = json::path(&binary);
            json::result("built", fields);
            stdout::result(binary.display());
        }
    }
    Ok(Outcome::Done)
}
