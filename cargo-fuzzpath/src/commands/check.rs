//! `check`: find the targets' compile errors without building them.

use super::shared::Command;
use crate::base::Outcome;
use crate::compile::{self, BuildOptions, Purpose};
use crate::project::selection;
use crate::report::Output;
use anyhow::Result;
use clap::Args;

/// Look for compile errors in targets, without building them
#[derive(Args)]
#[command(alias = "c")]
pub struct Check {
    /// The target to check [default: all]
    target: Option<String>,
    #[command(flatten)]
    build: BuildOptions,
}

impl Command for Check {
    fn run(self, _: Output) -> Result<Outcome> {
        for selected in selection::one_or_all(&self.build.location, self.target.as_deref())? {
            compile::build(&selected.project, &selected.targets(), &self.build, Purpose::Check)?;
        }
        Ok(Outcome::Done)
    }
}
