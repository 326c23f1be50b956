//! The platform that a build is for, and how this machine starts its binaries.

use crate::base::sys::Architecture;
use anyhow::{bail, Context, Result};
use cargo_config2::Config;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;

/// One that can be fuzzed.
#[derive(Clone)]
pub struct Platform {
    pub architecture: &'static Architecture,
    /// Cargo's runner. One for this machine's own binaries, such as a debugger or `sudo`, is left out.
    runner: Vec<OsString>,
}

impl Platform {
    /// That of a triple.
    pub(super) fn find(config: &Config, triple: &str) -> Result<Self> {
        let Some(architecture) = Architecture::of(triple) else {
            bail!(
                "cannot fuzz on {triple}\nOnly {} are supported; use a machine or container of such a kind.",
                env!("FUZZPATH_PLATFORMS")
            );
        };
        let runner = if architecture.is_foreign() { config.runner(triple)? } else { None };
        let runner = runner.into_iter().flat_map(|it| [vec![it.path.into()], it.args].concat());
        Ok(Self { architecture, runner: runner.collect() })
    }

    /// Its name for cargo.
    pub fn triple(&self) -> &'static str {
        self.architecture.triple
    }

    /// Its architecture, if an emulator has to run its binaries here.
    pub fn foreign(&self) -> Option<&'static Architecture> {
        Some(self.architecture).filter(|it| it.is_foreign())
    }

    /// A command that starts one of its binaries. With no runner, the kernel may know an emulator.
    pub fn command(&self, binary: &Path) -> Command {
        let Some((runner, arguments)) = self.runner.split_first() else {
            return Command::new(binary);
        };
        let mut command = Command::new(runner);
        command.args(arguments).arg(binary);
        command
    }

    /// Adds the next step to the error of such a command that did not start.
    pub fn explain<T>(&self, result: Result<T>) -> Result<T> {
        match &result {
            Err(error) if self.architecture.is_foreign() && error.is::<io::Error>() => {
                result.with_context(|| self.lacks("working runner"))
            }
            _ => result,
        }
    }

    /// The message for one of cargo's tools that is not there.
    pub(super) fn lacks(&self, tool: &str) -> String {
        let (it, triple) = (self.architecture, self.triple());
        format!(
            "cargo has no {tool} for {triple}\nInstall a cross compiler and qemu-user, and name them in .cargo/config.toml:\n\n[target.{triple}]\nlinker = {:?}\nrunner = {:?}",
            it.cross_tool("gcc"),
            it.emulator()
        )
    }
}
