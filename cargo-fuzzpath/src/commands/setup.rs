//! `list` and `build`: the commands that run no target.

use crate::cli::{Build, Location};
use crate::project::{self, Project};
use crate::{compile, selection, text, Outcome};
use anyhow::Result;

pub fn list(location: &Location) -> Result<Outcome> {
    project::labels(&Project::all(location)?).iter().for_each(text::result);
    Ok(Outcome::Done)
}

pub fn build(arguments: &Build) -> Result<Outcome> {
    let name = arguments.target.as_deref();
    for project in selection::projects(&arguments.build.location, name)? {
        let target = name.map(|name| project.require_target(name.as_ref())).transpose()?;
        for binary in compile::build(&project, target, &arguments.build)?.values() {
            text::result(binary.display());
        }
    }
    Ok(Outcome::Done)
}
