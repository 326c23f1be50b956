//! `keep`: make a failing input a regression, which `test` and plain `cargo test` run.

use super::shared::{Command, OneInput};
use crate::analyses::inspect;
use crate::base::Outcome;
use crate::launch::Launcher;
use crate::project::scaffold::cargo_test;
use crate::project::selection;
use crate::project::store::regressions;
use crate::report::{self, Output};
use anyhow::{Context, Result};
use clap::Args;

/// Keep a failing input as a regression that `cargo test` runs
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath keep [OPTIONS] [TARGET] INPUT")]
pub struct Keep {
    /// The name of the copy [default: the input's own]
    #[arg(long)]
    name: Option<String>,
    #[command(flatten)]
    input: OneInput,
}

impl Command for Keep {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = self.input.project()?;
        let (target, input) = selection::target_and_input(&project, &self.input.words)?;
        let copy = regressions::file_for(target, self.name.as_deref(), &input)?;
        let launcher = Launcher::build(target, &self.input.launch, out.for_target())?;

        let Some(decoded) = inspect::decode(&launcher, &input)? else {
            return Ok(Outcome::Interrupted);
        };
        regressions::add(target, &copy, decoded)?;
        report::kept::copy(out, &copy);

        let (invocation, launch) = (launcher.invocation(), &self.input.launch);
        let test =
            cargo_test::add(target, &invocation.settings, &launch.build.features, launch.limits)
                .context("the input is kept, but `cargo test` will not run it")?;
        report::kept::test(out, test.as_deref());

        let failure = inspect::failure(&launcher, &copy)?;
        report::kept::verdict(out, invocation, &copy, test.as_deref(), failure.as_ref());
        Ok(Outcome::Done)
    }
}
