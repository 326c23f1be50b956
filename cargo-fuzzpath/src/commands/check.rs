//! `check`: find the targets' compile errors without building them.

use crate::cli::Check;
use crate::{compile, selection, Outcome};
use anyhow::Result;

pub fn check(arguments: &Check) -> Result<Outcome> {
    let mut options = arguments.build.clone();
    options.only_checks = true;
    let name = arguments.target.as_deref();
    for project in selection::projects(&options.location, name)? {
        let target = name.map(|name| project.require_target(name.as_ref())).transpose()?;
        compile::build(&project, target, &options)?;
    }
    Ok(Outcome::Done)
}
