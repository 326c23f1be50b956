//! `build`: build targets, and say where their binaries are.

mod export;

use crate::base::Outcome;
use crate::cli::Build;
use crate::launch::{LaunchOptions, Launcher};
use crate::output::{json, stdout};
use crate::project::selection;
use anyhow::Result;
use serde_json::json;

pub fn build(arguments: &Build) -> Result<Outcome> {
    let options = LaunchOptions::from(arguments.build.clone());
    let name = arguments.target.as_deref();
    for selected in selection::one_or_all(&arguments.build.location, name)? {
        let project = &selected.project;
        for launcher in Launcher::build_each(&selected, &options, json::stdout())? {
            let mut fields = json!({"package": project.package, "target": launcher.target().name});
            let binary = match &arguments.out {
                Some(out) => {
                    let files = export::target(&launcher, out)?;
                    fields["options"] = json::path(&files.options);
                    fields["dictionary"] = files.dictionary.as_deref().map(json::path).into();
                    fields["seed_archive"] = files.seed_archive.as_deref().map(json::path).into();
                    std::path::absolute(files.binary)?
                }
                None => launcher.binary().path().to_owned(),
            };
            fields["binary"] = json::path(&binary);
            json::result("built", fields);
            stdout::result(binary.display());
        }
    }
    Ok(Outcome::Done)
}
