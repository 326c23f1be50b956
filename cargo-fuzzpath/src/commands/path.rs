//! `path`: print the branches that an input takes.

use super::shared::{Command, OneInput};
use crate::base::Outcome;
use crate::common::events::Event;
use crate::launch::{Job, Launcher};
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
        let launcher = Launcher::build(target, &self.input.launch, out.for_target())?;
        launcher.run(Job::Path { input: &input, seed: None, timeout: None }, |event| match event {
            Event::Path { sites, branches, is_cut } => {
                report::path::print(out, target, &sites, branches, is_cut)
            }
            Event::Found { failure } => report::path::failure(out, launcher.invocation(), &failure),
            _ => {}
        })
    }
}
