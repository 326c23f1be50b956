//! The arguments of `build`.

use crate::compile::BuildOptions;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Build {
    /// The target to build [default: all]
    pub target: Option<String>,
    /// Copy the binaries here, with the options, dictionaries and seeds that ClusterFuzz expects
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    #[command(flatten)]
    pub build: BuildOptions,
}
