//! The arguments of `test`.

use crate::launch::LaunchOptions;
use clap::Args;

#[derive(Args)]
pub struct Test {
    /// The target whose files to run [default: all]
    pub target: Option<String>,
    #[command(flatten)]
    pub launch: LaunchOptions,
}
