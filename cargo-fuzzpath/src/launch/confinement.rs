//! Confines what is started: it writes only in a scratch folder, has no network, starts no program
//! and signals no other process.

use super::arguments::Flag;
use crate::base::interrupt;
use crate::base::sys::{self, Confinement, Descriptor};
use crate::common::flags;
use anyhow::{Context, Result};
use std::path::Path;
use std::process::{Child, Command};
use tempfile::TempDir;

/// The way round a system that cannot confine.
pub(super) const WITHOUT: &str = "Or add --unconfined to let the target change your files, use the network and start programs, with made-up arguments.";

/// What a confined process needs for as long as it runs.
pub struct Scratch {
    _folder: TempDir,
    _ruleset: Descriptor,
}

/// Refuses a kernel that cannot confine.
pub fn check() -> Result<()> {
    Confinement::new(&[], None).map(drop).with_context(cannot)
}

/// A new folder for temporary files.
pub fn scratch_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("fuzzpath-").tempdir();
    folder.context("cannot write temporary files\nCheck the free space in TMPDIR.")
}

/// Has the binary that `command` starts confine its workers. They get `scratch` as their folder for
/// temporary files, and may write in these others too.
pub(super) fn arrange(
    command: &mut Command,
    scratch: TempDir,
    others: &[&Path],
) -> Result<Scratch> {
    let writable = [&[scratch.path()], others].concat();
    let parts = Confinement::new(&writable, None).and_then(Confinement::into_parts);
    let (ruleset, filter) = parts.with_context(cannot)?;
    let numbers =
        [sys::share_with_children(&ruleset)?].into_iter().chain(filter.iter().map(u64::to_string));
    command.arg(Flag::new(flags::CONFINE, Vec::from_iter(numbers).join(",")).spelt());
    command.env("TMPDIR", scratch.path());
    Ok(Scratch { _folder: scratch, _ruleset: ruleset })
}

/// Starts any program confined, with `scratch` as its folder for temporary files.
pub fn start(command: &mut Command, scratch: &Path) -> Result<Child> {
    let rules =
        Confinement::new(&[scratch], Some(command.get_program().as_ref())).with_context(cannot)?;
    rules.around(|| interrupt::start(command.env("TMPDIR", scratch))).with_context(cannot)?
}

fn cannot() -> String {
    format!("this kernel cannot confine the target\nUse one with Landlock, which Linux has since 5.13 and some containers block. {WITHOUT}")
}
