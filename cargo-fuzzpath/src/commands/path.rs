//! `path`: print the branches that an input takes.

use super::shared::{Command, OneInput};
use crate::analyses::second_opinion;
use crate::base::Outcome;
use crate::common::events::Event;
use crate::launch::Job;
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::Result;
use clap::Args;

/// Print the branches that an input takes, in order
#[derive(Args)]
#[command(override_usage = "cargo fuzzpath path [OPTIONS] [TARGET] INPUT")]
pub struct Path {
    #[command(flatten)]
    input: OneInput,
}

impl Command for Path {
    fn run(self, out: Output) -> Result<Outcome> {
        let project = self.input.project()?;
        let (target, input) = selection::target_and_input(&project, &self.input.words)?;
        let launcher =
            second_opinion::launcher_for(target, &self.input.launch, out.for_target(), &input)?;
        launcher.run(Job::Path { input: &input, seed: None, timeout: None }, |event| match event {
            Event::Path { sites, branches, is_cut } => {
                report::path::print(out, target, &sites, branches, is_cut)
            }
            Event::Found { failure } => report::path::failure(out, launcher.invocation(), &failure),
            _ => {}
        })
    }
}
