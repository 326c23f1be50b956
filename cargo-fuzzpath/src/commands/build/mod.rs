//! `build`: build targets, and say where their binaries are.

mod export;

use crate::base::Outcome;
use crate::cli::Build;
use crate::compile;
use crate::output::{json, stdout};
use crate::project::selection;
use anyhow::Result;
use serde_json::json;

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
            stdout::result(binary.display());
        }
    }
    Ok(Outcome::Done)
}
