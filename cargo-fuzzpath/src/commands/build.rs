//! `build`: build targets, and say where their binaries are.

use super::shared::Command;
use crate::analyses::export;
use crate::base::Outcome;
use crate::compile::{self, BuildOptions, Purpose};
use crate::launch::{LaunchOptions, Launcher};
use crate::project::selection;
use crate::report::{self, Output};
use anyhow::Result;
use clap::Args;
use std::path::PathBuf;

/// Build targets, and print each binary's path
#[derive(Args)]
#[command(alias = "b")]
pub struct Build {
    /// The target to build [default: all]
    target: Option<String>,
    /// Copy the binaries here, with the options, dictionaries and seeds that ClusterFuzz expects
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    build: BuildOptions,
}

impl Command for Build {
    fn run(self, out: Output) -> Result<Outcome> {
        let options = LaunchOptions::from(self.build);
        for selected in selection::one_or_all(&options.build.location, self.target.as_deref())? {
            let Some(folder) = &self.out else {
                let (project, targets) = (&selected.project, selected.targets());
                for built in compile::build(project, &targets, &options.build, Purpose::Build)? {
                    let binary = built.binary.public_path_as(built.target)?;
                    report::targets::built(out, built.target, &binary, None);
                }
                continue;
            };
            for launcher in Launcher::build_each(&selected, &options, out.for_target())? {
                let files = export::target(&launcher, folder)?;
                let binary = std::path::absolute(&files.binary)?;
                report::targets::built(out, launcher.target(), &binary, Some(&files));
            }
        }
        Ok(Outcome::Done)
    }
}
