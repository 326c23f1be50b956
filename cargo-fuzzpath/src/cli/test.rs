//! The arguments of `test`.

use super::Launch;
use clap::Args;

#[derive(Args)]
pub struct Test {
    /// The target whose files to run [default: all]
    pub target: Option<String>,
    #[command(flatten)]
    pub launch: Launch,
}
