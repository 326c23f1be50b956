//! Starts a target under a debugger.

use super::confinement::{self, Scratch};
use super::invocation::Invocation;
use super::launcher::Launcher;
use super::{arguments, emulation, environment};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The command that runs these files under gdb or lldb, and stops where one fails.
pub fn command(
    launcher: &Launcher,
    program: &Path,
    files: &[PathBuf],
) -> Result<(Command, Option<Scratch>)> {
    let Invocation { settings, options, .. } = launcher.invocation();
    emulation::check_debugger(launcher.binary().platform.foreign())?;
    let is_lldb = program.file_name().is_some_and(|name| name.to_string_lossy().contains("lldb"));
    let mut command = Command::new(program);
    command.args(if is_lldb { &["-o", "run", "--"][..] } else { &["-q", "-ex", "run", "--args"] });
    command
        .arg(launcher.binary().public_path())
        .envs(launcher.binary().variables().iter().cloned());
    command.args(arguments::limits(settings).map(|flag| flag.spelt())).args(&options.flags);
    command.args(arguments::stand_ins(launcher.translate(files)?));
    // Nothing is left to remove the folder, so it lies among the build's files.
    let scratch = || tempfile::tempdir_in(launcher.binary().public_path().with_file_name(""));
    let scratch = launcher
        .is_confined()
        .then(|| confinement::arrange(&mut command, scratch()?, &[]))
        .transpose()?;
    command.args(files.iter().map(|file| Path::new(".").join(file)));
    command.envs(environment::target(launcher.target()));
    Ok((command, scratch))
}
