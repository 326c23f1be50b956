//! The arguments of `init` and `add`.

use super::Location;
use clap::Args;

#[derive(Args)]
pub struct Init {
    /// The name of the first target
    #[arg(short, long, value_name = "NAME", default_value = "fuzz_target_1")]
    pub target: String,
    /// The workspace member to fuzz
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    #[command(flatten)]
    pub location: Location,
}

#[derive(Args)]
pub struct Add {
    /// The new target's name
    pub name: String,
    #[command(flatten)]
    pub location: Location,
}
