//! The arguments of `keep`.

use super::OneInput;
use clap::Args;

#[derive(Args)]
pub struct Keep {
    /// The name of the copy [default: the input's own]
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub input: OneInput,
}
