//! The arguments of `coverage`.

use crate::launch::LaunchOptions;
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct Coverage {
    /// The target, unless there is only one; then folders or files [default: its corpus and seeds]
    #[arg(value_name = "TARGET | CORPUS | FILE")]
    pub words: Vec<PathBuf>,
    /// Write the sources with their counts as one page [default: fuzz/coverage/TARGET/index.html]
    #[arg(long, value_name = "FILE")]
    pub html: Option<Option<PathBuf>>,
    /// Write the counts in LCOV's format
    #[arg(long, value_name = "FILE")]
    pub lcov: Option<PathBuf>,
    #[command(flatten)]
    pub launch: LaunchOptions,
}
