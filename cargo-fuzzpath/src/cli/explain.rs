//! The arguments of `explain`.

use super::OneInput;
use crate::base::units;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Explain {
    /// Also write the explanation as one self-contained page [default: fuzz/coverage/TARGET/explanation.html]
    #[arg(long, value_name = "FILE")]
    pub html: Option<Option<PathBuf>>,
    /// Repeat an explanation; 0 picks a seed at random
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Stop sampling after this long, and report what is known
    #[arg(long, value_name = "T", default_value = "2min", value_parser = units::positive_duration)]
    pub time: Duration,
    #[command(flatten)]
    pub input: OneInput,
}
