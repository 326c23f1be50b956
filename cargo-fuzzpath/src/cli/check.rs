//! The arguments of `check`.

use crate::compile::BuildOptions;
use clap::Args;

#[derive(Args)]
pub struct Check {
    /// The target to check [default: all]
    pub target: Option<String>,
    #[command(flatten)]
    pub build: BuildOptions,
}
