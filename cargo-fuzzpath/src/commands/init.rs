//! `init`: create a fuzz project.

use super::shared::{read_api, Command};
use crate::base::{disk, text, Outcome};
use crate::project::scaffold::draft::{Dialect, Draft};
use crate::project::scaffold::{self, crates};
use crate::project::Location;
use crate::report::{self, Output};
use anyhow::{bail, Result};
use clap::{ArgAction, Args};

/// Create a fuzz project for the current crate
#[derive(Args)]
pub struct Init {
    /// The name of the first target
    #[arg(short, long, value_name = "NAME", default_value = "fuzz_target_1")]
    target: String,
    /// The workspace member to fuzz
    #[arg(short, long, value_name = "NAME")]
    package: Option<String>,
    /// The function to call, such as `Version::parse` [default: the likeliest]
    #[arg(long, value_name = "PATH")]
    function: Option<String>,
    /// Whether the fuzz package is a workspace of its own, or joins the crate's
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    fuzzing_workspace: bool,
    /// cargo-fuzz's choice of engine
    #[arg(long, hide = true, value_parser = engine)]
    fuzz_engine: Option<()>,
    #[command(flatten)]
    location: Location,
}

impl Command for Init {
    fn run(self, out: Output) -> Result<Outcome> {
        scaffold::check_name(&self.target)?;
        let here = self.location.start()?;
        let metadata = crates::workspace(&here)?;
        let package = crates::member(&metadata, self.package.as_deref(), &here)?;
        let library = crates::library(&metadata, package)?;
        let beside_package = package.manifest_path.with_file_name("fuzz").into_std_path_buf();
        let folder = self.location.fuzz_dir.as_ref().unwrap_or(&beside_package);
        let _lock = disk::lock(metadata.workspace_root.as_ref());
        if folder.join("Cargo.toml").exists() {
            bail!(
                "{} holds a project already\nAdd a target to it with `cargo fuzzpath add NAME`.",
                text::path(folder)
            );
        }
        let name = &self.target;
        let draft = Draft::new(folder, name, &[library], read_api, self.function.as_deref(), &[])?;
        let (joins, source) = (!self.fuzzing_workspace, draft.source(Dialect::default()));
        let file = scaffold::write_target(folder, name, &source)?;
        scaffold::create_project(folder, &metadata, package, joins, (name, &file))?;
        let is_found_from_here = self.location.fuzz_dir.is_none()
            && self.location.manifest_path.is_none()
            && folder.parent().is_some_and(|parent| here.starts_with(parent));
        report::targets::added(out, &draft, name, (!is_found_from_here).then_some(folder));
        Ok(Outcome::Done)
    }
}

fn engine(name: &str) -> Result<(), &'static str> {
    match name {
        "libfuzzer" => Ok(()),
        _ => Err(
            "targets use libfuzzer-sys, and run on this tool's own engine; leave the option out",
        ),
    }
}
