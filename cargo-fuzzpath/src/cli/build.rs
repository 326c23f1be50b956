//! The arguments of `build`.

use super::BuildOptions;
use clap::Args;

#[derive(Args)]
pub struct Build {
    /// The target to build [default: all]
    pub target: Option<String>,
    #[command(flatten)]
    pub build: BuildOptions,
}
