//! `check`: find the targets' compile errors without building them.

use crate::base::Outcome;
use crate::cli::Check;
use crate::compile;
use crate::project::selection;
use anyhow::Result;

pub fn check(arguments: &Check) -> Result<Outcome> {
    let mut options = arguments.build.clone();
    options.only_checks = true;
    let name = arguments.target.as_deref();
    for (project, target) in selection::projects(&options.location, name)? {
        compile::build(&project, target.as_deref(), &options)?;
    }
    Ok(Outcome::Done)
}
