//! The `memory` subcommand.

mod cost;
mod errors;

use crate::builder::Builder;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    part: Part,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Time plain `run` to each memory error, beside `cargo fuzz run` with its default sanitizer
    Errors(errors::Args),
    /// Compare plain `run` with `-s none` on `reach`, each on one core
    Cost(cost::Args),
}

pub fn run(args: &Args, builder: &Builder) -> Result<()> {
    let table = match &args.part {
        Part::Errors(args) => errors::measure(args, builder)?,
        Part::Cost(args) => cost::measure(args, builder)?,
    };
    println!("{table}");
    Ok(())
}
