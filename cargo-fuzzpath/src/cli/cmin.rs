//! The arguments of `cmin`.

use crate::launch::LaunchOptions;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Cmin {
    /// The target, unless there is only one; then the folder [default: the target's corpus]
    #[arg(value_name = "TARGET | CORPUS")]
    pub words: Vec<PathBuf>,
    #[command(flatten)]
    pub launch: LaunchOptions,
}
