//! The arguments of the commands that work on one input.

use crate::launch::LaunchOptions;
use crate::project::{selection, Project};
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

/// `[TARGET] INPUT`, and how to run it.
#[derive(Args)]
pub struct OneInput {
    /// The target, unless the input tells it; then a file, or the start of an artifact's name
    #[arg(value_name = "INPUT", required = true)]
    pub words: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: LaunchOptions,
}

impl OneInput {
    /// The project that they are about.
    pub fn project(&self) -> Result<Project> {
        selection::project(&self.launch.build.location, &self.words)
    }
}
