//! The arguments of `tmin`.

use super::OneInput;
use crate::base::units;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Tmin {
    /// Where to write the result [default: among the target's artifacts]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Stop after this long, such as 90s or 1.5h, and keep the best so far
    #[arg(long, value_name = "T", value_parser = units::positive_duration)]
    pub time: Option<Duration>,
    #[command(flatten)]
    pub input: OneInput,
}
