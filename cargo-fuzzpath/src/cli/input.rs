//! One input.

use crate::launch::LaunchOptions;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct OneInput {
    /// The target, unless the input tells it; then a file, or the start of an artifact's name
    #[arg(value_name = "INPUT", required = true)]
    pub words: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: LaunchOptions,
}
