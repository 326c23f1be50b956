//! `fmt`: print the value that an input decodes to.

use super::shared::{Command, OneInput};
use crate::base::Outcome;
use crate::common::events::Event;
use crate::launch::{Job, Launcher};
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::{bail, Result};
use clap::Args;

/// Print the value that an input decodes to
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath fmt [OPTIONS] [TARGET] INPUT")]
pub struct Fmt {
    #[command(flatten)]
    input: OneInput,
}

impl Command for Fmt {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = self.input.project()?;
        let (target, input) = selection::target_and_input(&project, &self.input.words)?;
        let launcher = Launcher::build_as_recorded(
            target,
            &self.input.launch,
            out.for_target(),
            std::slice::from_ref(&input),
        )?;
        let mut is_undecodable = false;
        let outcome = launcher.run(Job::Decode { input: &input }, |event| match event {
            Event::Skipped { file, steps } => report::input::warn_of_skipped(&file, steps),
            Event::Decoded { input } if input.is_undecodable() => is_undecodable = true,
            Event::Decoded { input } => report::input::decoded(out, target, &input),
            _ => {}
        })?;
        if is_undecodable {
            bail!("the input does not decode to the target's type\nIt may be too short, or belong to another target.");
        }
        Ok(outcome)
    }
}
