//! `check`: find the targets' compile errors without building them.

use crate::base::Outcome;
use crate::cli::Check;
use crate::compile::{self, Purpose};
use crate::project::selection;
use anyhow::Result;

pub fn check(arguments: &Check) -> Result<Outcome> {
    let options = &arguments.build;
    let name = arguments.target.as_deref();
    for selected in selection::one_or_all(&options.location, name)? {
        compile::build(&selected.project, &selected.targets(), options, Purpose::Check)?;
    }
    Ok(Outcome::Done)
}
