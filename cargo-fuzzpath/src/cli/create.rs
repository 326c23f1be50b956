//! The arguments of `init` and `add`.

use crate::project::Location;
use clap::{ArgAction, Args};

#[derive(Args)]
pub struct Init {
    /// The name of the first target
    #[arg(short, long, value_name = "NAME", default_value = "fuzz_target_1")]
    pub target: String,
    /// The workspace member to fuzz
    #[arg(short, long, value_name = "NAME")]
    pub package: Option<String>,
    /// The function to call, such as `Version::parse` [default: the likeliest]
    #[arg(long, value_name = "PATH")]
    pub function: Option<String>,
    /// Whether the fuzz package is a workspace of its own, or joins the crate's
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    pub fuzzing_workspace: bool,
    /// cargo-fuzz's choice of engine
    #[arg(long, hide = true, value_parser = engine)]
    fuzz_engine: Option<()>,
    #[command(flatten)]
    pub location: Location,
}

#[derive(Args)]
pub struct Add {
    /// The new target's name
    pub name: String,
    /// The function to call, such as `Version::parse` [default: the likeliest that has no target]
    #[arg(long, value_name = "PATH")]
    pub function: Option<String>,
    /// Write an example that runs a sequence of steps against a model
    #[arg(long, conflicts_with = "function")]
    pub stateful: bool,
    #[command(flatten)]
    pub location: Location,
}

fn engine(name: &str) -> Result<(), &'static str> {
    match name {
        "libfuzzer" => Ok(()),
        _ => Err(
            "targets use libfuzzer-sys, and run on this tool's own engine; leave the option out",
        ),
    }
}
